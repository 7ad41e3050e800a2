// What `ptspec explain` prints, with its tables and code laid out.

import citations from "built/citations.json";
import { box, element, part, withCode } from "./dom.js";
import { Task } from "./task.js";

const explaining = new Task("rule-task");

/** @param {string[]} lines The second is a ruler. */
function table(lines) {
  const rows = lines.toSpliced(1, 1).map((line, at) => {
    const cells = line.trim().slice(1, -1).split("|");
    return element("tr", {}, ...cells.map((cell) => element(at ? "td" : "th", {}, ...withCode(cell))));
  });
  return element("table", {}, ...rows);
}

/** @param {string} block Fenced code, a table, or one line. */
function blockView(block) {
  const [text, lines] = [block.trim(), block.trimEnd().split("\n")];
  if (text.startsWith("```")) return element("pre", {}, lines.slice(1, -1).join("\n").replace(/^ {2}/gm, ""));
  if (text.startsWith("|")) return table(lines);
  if (text.startsWith("- ")) return element("p", { className: "clause" }, ...withCode(text.slice(2)));
  if (!block.startsWith(" ")) return element("h3", {}, text);
  return element("p", { className: block.startsWith("   ") ? "under" : "" }, ...withCode(text));
}

/** @param {Chosen} chosen @param {string} rule */
export function openRule(chosen, rule) {
  box("rule-title").textContent = `ptspec explain ${rule}`;
  box("rule-text").replaceChildren();
  part("rule", HTMLDialogElement).showModal();
  explaining.run("Looking it up", chosen, "explain", { rule, cases: citations[rule] ?? [] }, ({ text }) => {
    const blocks = text.match(/^ *```[^]*?^ *```$|(?:^ *\|.*\n)+|^.+$/gm) ?? [];
    box("rule-text").replaceChildren(...blocks.map(blockView));
    box("rule-text").focus();
  });
}
