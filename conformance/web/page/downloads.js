// A repaired or upgraded copy, and the neutral twin.

import { box, element, part } from "./dom.js";
import { Task } from "./task.js";

const UPGRADE = "2.14,protocol=2";
// The file's own name may be private.
const TWIN = "twin";

const making = new Task("download-task");
const [repair, upgrade, twin] = ["repair", "upgrade", "twin"].map((id) => part(id, HTMLButtonElement));

function clear() {
  making.stop();
  for (const { href } of box("download-body").querySelectorAll("a")) URL.revokeObjectURL(href);
  box("download-body").replaceChildren();
}

/** @param {string} name @param {Blob} blob */
function linkTo(name, blob) {
  // With no type, a browser would guess one from the bytes.
  const href = URL.createObjectURL(blob.slice(0, blob.size, "application/octet-stream"));
  return element("a", { href, download: name }, name);
}

/** @param {string} name @param {Blob} blob @param {Node[]} notes */
function deliver(name, blob, notes) {
  const link = linkTo(name, blob);
  const made = element("p", {}, "Made ", link, `, ${blob.size.toLocaleString("en")} bytes.`);
  box("download-body").replaceChildren(made, ...notes);
  link.click();
}

/** @param {string} text */
const note = (text) => element("p", { className: "note" }, text);

/** @param {Chosen} chosen @param {string} tag @param {string} profile */
function copy(chosen, tag, profile) {
  // What is unwrapped is no longer a .zip or a .tar.gz.
  const [, stem, extension] = chosen.file.name.match(/^(.*)\.(pt|pth|bin|ckpt)(\.\w+)*$/is) ?? [];
  const output = `${stem ?? chosen.file.name.replace(/\.\w+$/, "")}.${tag}.${extension ?? "pt"}`;
  clear();
  making.run("Writing the copy", chosen, "copy", { output, profile }, ({ notes }, blob) =>
    deliver(output, blob, notes.map(note)),
  );
}

/** @param {Chosen} chosen */
function makeTwin(chosen) {
  const output = `${TWIN}.pt`;
  clear();
  making.run("Making the twin", chosen, "twin", { output }, ({ report, program }, blob) => {
    const source = linkTo(`${TWIN}.py`, new Blob([program]));
    deliver(output, blob, [
      element("p", {}, source, " is the Python that saves it with torch."),
      ...report.trim().split("\n\n").map(note),
    ]);
  });
}

/** All is offered until the verdict says otherwise. @param {Chosen} chosen */
export function offerDownloads(chosen) {
  clear();
  limitDownloads({ canCopy: true, canTwin: true });
  repair.onclick = () => copy(chosen, "repaired", "");
  upgrade.onclick = () => copy(chosen, "upgraded", UPGRADE);
  twin.onclick = () => makeTwin(chosen);
}

/** @param {Pick<Verdict, "canCopy" | "canTwin">} verdict */
export function limitDownloads({ canCopy, canTwin }) {
  repair.disabled = upgrade.disabled = !canCopy;
  twin.disabled = !canTwin;
  box("downloads").hidden = !canCopy && !canTwin;
}

box("upgrade-option").textContent = `--profile ${UPGRADE}`;
