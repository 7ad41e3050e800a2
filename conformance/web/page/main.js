// Takes a file, and hands it to the three panels.

import { showContents } from "./contents.js";
import { box, element, part } from "./dom.js";
import { limitDownloads, offerDownloads } from "./downloads.js";
import { examples } from "./examples.js";
import { showVerdict } from "./verdict.js";

let serial = 0;

/** @param {File} file */
function examine(file) {
  serial += 1;
  const chosen = { file, serial };
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  box("refusal").textContent = "";
  box("name").textContent = file.name;
  box("result").hidden = false;
  document.body.classList.add("has-file");
  showContents(chosen);
  offerDownloads(chosen);
  showVerdict(chosen, limitDownloads);
  box("name").focus();
}

/** @param {DataTransfer} dropped @returns {string | undefined} */
function refusalOf({ files, items }) {
  if (files.length !== 1) return "Drop one file.";
  if (![...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) return undefined;
  return `${files[0].name} is a folder. If it is a checkpoint that was unzipped, zip it again and drop that, and this page can repair it.`;
}

const picker = part("file", HTMLInputElement);
picker.onchange = () => {
  if (picker.files?.length) examine(picker.files[0]);
  picker.value = ""; // So that the same file can be chosen again.
};

document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  const refusal = refusalOf(event.dataTransfer);
  if (refusal) box("refusal").textContent = refusal;
  else examine(event.dataTransfer.files[0]);
};

for (const { title, name, bytes } of examples) {
  const onclick = () => examine(new File([bytes], name));
  box("examples").append(element("button", { className: "chip", onclick }, title));
}
