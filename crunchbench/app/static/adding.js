// Files that are dropped, pasted or chosen wait here until the user presses Add.

const form = document.getElementById("adding");
let chosen = []; // each with its file, and its path within what was dropped
let lastSent = new Set();

// They hold account keys and passwords, or gigabytes of a project's data, and nothing that is read.
const NOT_SENT = /^(account_.*\.xml|acct_mgr_login\.xml|gui_rpc_auth\.cfg)$/i;
const READ_IN_PROJECTS = /^app_config\.xml$/i;

async function* filesUnder(entry, isOfAProject = false) {
  if (entry.isFile) {
    if (NOT_SENT.test(entry.name) || (isOfAProject && !READ_IN_PROJECTS.test(entry.name))) return;
    yield { file: await new Promise((...ends) => entry.file(...ends)), path: entry.fullPath };
    return;
  }
  const reader = entry.createReader();
  const inside = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    inside.push(...some);
  }
  const isBoincs = inside.some((each) => each.name === "client_state.xml");
  for (const each of inside) {
    yield* filesUnder(each, isOfAProject || (isBoincs && each.name === "projects"));
  }
}

const alone = (files) => [...files].map((file) => ({ file, path: file.name }));

function choose(files) {
  const paths = new Set(files.map(({ path }) => path));
  chosen = [...chosen.filter(({ path }) => !paths.has(path)), ...files];
  const names = chosen.slice(0, 3).map(({ file }) => file.name).join(", ");
  const more = chosen.length > 3 ? ` and ${chosen.length - 3} more` : "";
  document.getElementById("chosen").textContent = names && `Ready to add: ${names}${more}`;
  form.querySelector("button.main").focus();
}

export async function withChosenFiles(sent, body) {
  if (sent !== form) return body;
  const bytes = chosen.reduce((sum, { file }) => sum + file.size, 0);
  const { mostBytes, mostFiles } = form.dataset;
  if (bytes > mostBytes || chosen.length > mostFiles) {
    chosen = [];
    choose([]);
    throw new Error(
      `That is more than ${mostBytes / 2 ** 20} MB or ${mostFiles} files. Use "Read a folder", below.`,
    );
  }
  body.delete("files");
  lastSent = new Set(chosen);
  for (const { file, path } of lastSent) {
    // A browser won't send a file that was saved again since it was chosen.
    await file.slice(0, 1).arrayBuffer().catch(() => {
      throw new Error(`${file.name} has changed since you chose it. Choose it again.`);
    });
    body.append("files", file, path);
    body.append("saved_at", file.lastModified);
  }
  return body;
}

export function resetButForNewFiles(sent) {
  const since = sent === form ? chosen.filter((each) => !lastSent.has(each)) : [];
  sent.reset();
  if (since.length) choose(since);
}

async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return alone(transfer.files);
  const files = [];
  for (const entry of entries) for await (const each of filesUnder(entry)) files.push(each);
  return files;
}

// On any page, or the browser would leave it to show the file.
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind !== "drop") return;
    if (form) return choose(await dropped(event.dataTransfer));
    sessionStorage.setItem("message", "Files are added here. Drop them once more.");
    location.assign("/data");
  });
}

if (form) {
  const picker = form.elements.files;
  const takePicked = () => {
    choose(alone(picker.files));
    picker.value = ""; // so that the same file can be chosen again
  };
  picker.addEventListener("change", takePicked);
  if (picker.files.length) takePicked(); // chosen before this script had loaded
  form.addEventListener("reset", () => {
    chosen = [];
    document.getElementById("chosen").textContent = "";
  });
  document.addEventListener("paste", ({ clipboardData, target }) => {
    const text = clipboardData.getData("text/plain"); // copied cells come with a picture of them too
    if (!text) return choose(alone(clipboardData.files));
    if (target.closest("input:not([type=file]), textarea")) return;
    form.elements.pasted.value = text;
    form.querySelector("button.main").focus();
  });
}
