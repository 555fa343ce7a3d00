// Sending forms, asking before anything is removed, and copying.

import { resetButForNewFiles, withChosenFiles } from "./adding.js";
import { show } from "./parts.js";
import { ask, element, pause } from "./server.js";

const MESSAGE = "message"; // carried to the next page

export function sayWhatWasDone() {
  say(sessionStorage.getItem(MESSAGE));
  sessionStorage.removeItem(MESSAGE);
}

function say(message) {
  Object.assign(document.getElementById("message"), { textContent: message, hidden: !message });
}

function agrees(question, words) {
  const dialog = document.getElementById("question");
  document.getElementById("question-text").textContent = question;
  dialog.querySelector("[value=yes]").textContent = words;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// Shows the job's progress and outcome at once, and says whether it is still running.
async function showJob() {
  const places = [...document.querySelectorAll("[data-live=activity], [data-live=outcome]")];
  const wanted = new URLSearchParams(places.map((place) => ["live", place.dataset.live]));
  const { live } = await (await ask(`/pulse?${wanted}`)).json();
  for (const place of places) show(place, live[place.dataset.live]);
  return Boolean(document.querySelector("[data-live=activity] .busy"));
}

const valuesOf = (form) => new Map([...form.elements].map((field) => [field, field.value]));

// The form keeps its files and text unless all of them could be read. What came since stays too.
async function followJob(form, sent) {
  while (await showJob()) await pause(0.3);
  if (!document.querySelector("[data-complete]")) return;
  const typed = [...valuesOf(form)].filter(([field, value]) => value !== sent.get(field));
  resetButForNewFiles(form);
  for (const [field, value] of typed) field.value = value;
}

async function send(form, button) {
  const sent = valuesOf(form);
  const body = await withChosenFiles(form, new FormData(form));
  const post = async () => (await ask(form.getAttribute("action"), { method: "POST", body })).json();
  let done = await post();
  if (done.question) {
    if (!(await agrees(done.question, button.textContent))) return;
    body.set("agreed", "yes");
    done = await post();
  }
  scrollTo(0, 0);
  if ("job" in form.dataset) {
    say("");
    await followJob(form, sent);
  } else if ("stay" in form.dataset) {
    say(done.message);
    if (form.closest("[data-live]")) await showJob();
  } else {
    sessionStorage.setItem(MESSAGE, done.message);
    history.scrollRestoration = "manual"; // what was done is told at the top
    if (done.go) location.assign(done.go);
    else location.reload();
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const button = event.submitter ?? element("button");
  form.querySelector(".problem")?.remove();
  button.disabled = true;
  try {
    await send(form, button);
  } catch (error) {
    form.append(element("p", { className: "problem", role: "alert" }, error.message));
    if ("atOnce" in form.dataset) form.reset();
  }
  button.disabled = false;
  button.focus({ preventScroll: true });
});

// An address is easier to read without the fields that were left empty.
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method !== "get") return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

document.addEventListener("input", ({ target }) => {
  if (!target.form) return;
  target.form.dataset.touched = "";
  if ("atOnce" in target.form.dataset) target.form.requestSubmit();
});

async function whileSaying(control, words, work) {
  if (control.hasAttribute("aria-busy")) return;
  const before = control.textContent;
  control.textContent = words;
  control.setAttribute("aria-busy", "true");
  control.parentElement.querySelector(".problem")?.remove();
  try {
    await work();
  } catch (error) {
    control.after(element("span", { className: "problem", role: "alert" }, error.message));
  }
  control.textContent = before;
  control.removeAttribute("aria-busy");
}

// Fetched here, so that the wait shows, and so that a failure does not take the page away.
async function save(link) {
  const file = URL.createObjectURL(await (await ask(link.href)).blob());
  element("a", { href: file, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(file), 60_000);
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-copy]");
  if (button) {
    whileSaying(button, "Copied", async () => {
      await navigator.clipboard.writeText(button.dataset.copy);
      await new Promise((resolve) => setTimeout(resolve, 1500));
    });
  }
  const link = event.target.closest("main a[download]");
  if (link) {
    event.preventDefault();
    whileSaying(link, "Making it…", () => save(link));
  }
});
