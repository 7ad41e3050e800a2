// What `ptspec inspect` shows, and the trace of the file or of one tensor.

import { box, definitions, element, part } from "./dom.js";
import { Task } from "./task.js";
import { Tree } from "./tree.js";

const inspecting = new Task("contents-task");
const tracing = new Task("trace-task");
const dialog = part("trace", HTMLDialogElement);
const search = part("search", HTMLInputElement);
const all = part("all", HTMLInputElement);

/** @type {Chosen} */
let shown;

/** @param {Blob} page */
async function frameOf(page) {
  const frame = element("iframe", { title: "Steps, bytes and memo", srcdoc: await page.text() });
  frame.onload = () => {
    frame.contentWindow?.addEventListener("keydown", ({ key }) => key === "Escape" && dialog.close());
    frame.contentWindow?.focus();
  };
  return frame;
}

/** @param {number} [object] @param {string} [path] */
function openTrace(object, path) {
  box("trace-title").textContent = `Trace of ${path || shown.file.name}`;
  box("trace-body").replaceChildren();
  dialog.showModal();
  tracing.run("Following the bytes", shown, "trace", { object }, async (_, page) => {
    box("trace-body").replaceChildren(await frameOf(page));
  });
}

const tree = new Tree(box("tree"), openTrace);

function applySearch() {
  const count = tree.search(search.value);
  const words = count === 1 ? "1 match." : `${count?.toLocaleString("en")} matches.`;
  box("matches").textContent = count === undefined ? "" : words;
}

function inspect() {
  inspecting.run("Reading the pickle", shown, "contents", { all: all.checked }, (contents) => {
    box("summary").textContent = contents.summary;
    box("sections").replaceChildren(...definitions(contents.sections));
    box("contents-body").hidden = false;
    tree.show(contents.lines);
    applySearch();
  });
}

/** @param {Chosen} chosen */
export function showContents(chosen) {
  shown = chosen;
  search.value = box("summary").textContent = "";
  all.checked = false;
  box("contents-body").hidden = true;
  inspect();
}

search.oninput = applySearch;
all.onchange = inspect;
box("fold").onclick = () => tree.openAll(false);
box("unfold").onclick = () => tree.openAll(true);
box("trace-all").onclick = () => openTrace();
dialog.onclose = () => {
  if (dialog.open) return;
  tracing.stop();
  box("trace-body").replaceChildren();
};
