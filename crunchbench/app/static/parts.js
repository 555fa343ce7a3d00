// Filling in the parts of a page, and keeping them current.

import { ask, element, pause } from "./server.js";

const MOST_UNSTACKED_COLUMNS = 3;
const LONGEST_SHORT_CELL = 14;
const shown = new WeakMap(); // each place's HTML, as the server last gave it

export const appeared = new EventTarget();

// Keeps what the reader has opened or scrolled, and where the keyboard is.
export function show(place, html) {
  if (shown.get(place) === html) return;
  shown.set(place, html);
  const opened = [...place.querySelectorAll("details[open][id]")].map((each) => each.id);
  const controls = () => [...place.querySelectorAll("a, button, summary, canvas")];
  const focused = controls().indexOf(document.activeElement);
  const scrolled = [...place.querySelectorAll("pre")].map((each) => each.scrollTop);
  place.innerHTML = html;
  for (const id of opened) place.querySelector(`#${CSS.escape(id)}`)?.setAttribute("open", "");
  place.querySelectorAll("pre").forEach((each, number) => (each.scrollTop = scrolled[number] ?? 0));
  controls()[focused]?.focus({ preventScroll: true });
  announce(place);
}

// On a narrow screen, a table that would not fit is stacked, and each cell shows its heading.
function stackWideTables(place) {
  for (const table of place.querySelectorAll("table:has(thead)")) {
    const headings = [...table.tHead.rows[0].cells].map((cell) => (cell.querySelector(".unseen") ? "" : cell.textContent));
    if (headings.length > MOST_UNSTACKED_COLUMNS) table.classList.add("stack");
    for (const cell of table.querySelectorAll("tbody td")) {
      if (headings[cell.cellIndex]) cell.dataset.label = headings[cell.cellIndex];
      cell.classList.toggle("long", cell.textContent.trim().length > LONGEST_SHORT_CELL);
    }
  }
}

export function announce(place) {
  stackWideTables(place);
  appeared.dispatchEvent(new CustomEvent("part", { detail: place }));
  for (const inner of place.querySelectorAll("[data-part][aria-busy]")) fill(inner);
}

export async function fill(place) {
  const source = place.dataset.part;
  try {
    let response;
    while ((response = await ask(source)).status === 202) await pause(0.3);
    const html = await response.text();
    if (source === place.dataset.part) show(place, html);
    place.toggleAttribute("data-out-of-date", response.headers.has("Out-Of-Date"));
  } catch (error) {
    if (place.hasAttribute("aria-busy") || document.getElementById("offline").hidden) fail(place, error);
  }
  place.removeAttribute("aria-busy");
}

function fail(place, error) {
  const again = element("button", { type: "button", onclick: () => fill(place) }, "Try again");
  const words = element("p", { role: "alert" }, error.message);
  shown.delete(place);
  place.replaceChildren(element("div", { className: "panel bad" }, words, again));
}

// A part in which the user has begun to type is left alone.
export function refresh() {
  const places = [...document.querySelectorAll("[data-part]:not([aria-busy])")];
  for (const place of places) delete place.dataset.outOfDate;
  const idle = places.filter((place) => !place.querySelector("form[data-touched], [data-fixed]"));
  return Promise.all(idle.map(fill));
}
