// The verdict and its findings.

import { box, definitions, element, withCode } from "./dom.js";
import { openRule } from "./rule.js";
import { Task } from "./task.js";

const checking = new Task("verdict-task");

/** Indented lines are code, and those in a row are one block. @param {string[]} lines */
function steps(lines) {
  /** @type {HTMLElement[]} */
  const blocks = [];
  for (const line of lines) {
    const last = blocks.at(-1);
    if (!line.startsWith(" ")) blocks.push(element("p", {}, line));
    else if (last instanceof HTMLPreElement) last.append("\n", line.trim());
    else blocks.push(element("pre", {}, line.trim()));
  }
  return blocks;
}

/** @param {Chosen} chosen @param {Finding} finding @param {boolean} harmless */
function findingView(chosen, { rule, place, cause, cure, steps: lines }, harmless) {
  const link = element("button", { className: "link", onclick: () => openRule(chosen, rule) }, rule);
  /** @type {(term: string, className: string, ...children: (Node | string)[]) => Node[]} */
  const entry = (term, className, ...children) => [
    element("dt", {}, term),
    element("dd", { className }, ...children),
  ];
  return element(
    "dl",
    { className: "finding" },
    ...entry(harmless ? "Note" : "Cause", "cause", cause),
    ...(cure ? entry(harmless ? "Advice" : "Cure", "cure", ...withCode(cure), ...steps(lines)) : []),
    ...entry("Rule", "rule", rule ? link : "", place),
  );
}

/** @param {string} command @param {string} id @param {string} text */
const output = (command, id, text) => [element("p", {}, element("code", {}, command)), element("pre", { id }, text)];

/** @param {Chosen} chosen @param {Verdict} verdict */
function verdictView(chosen, verdict) {
  const meaning = `${verdict.meaning} ${verdict.caution}`.trim();
  return [
    element(
      "div",
      { className: `banner ${verdict.tone}`, role: "alert" },
      element("h3", { id: "headline" }, verdict.headline),
      element("p", {}, meaning),
    ),
    ...verdict.findings.map((finding) => findingView(chosen, finding, verdict.tone === "good")),
    element("dl", { id: "facts" }, ...definitions(verdict.facts)),
    element(
      "details",
      {},
      element("summary", {}, "As the command line prints it"),
      ...output("ptspec check", "check-text", verdict.text),
      ...output("ptspec check --json", "check-json", verdict.json),
    ),
  ];
}

/** @param {Chosen} chosen @param {(verdict: Verdict) => void} then */
export function showVerdict(chosen, then) {
  box("verdict-body").replaceChildren();
  checking.run("Checking every byte", chosen, "verdict", {}, (verdict) => {
    box("verdict-body").replaceChildren(...verdictView(chosen, verdict));
    then(verdict);
  });
}
