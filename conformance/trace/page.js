"use strict";

const BYTES_PER_LINE = 16;
const LINES_PER_BLOCK = 200;
const DEEPEST_INDENT = 60;

/**
 * @typedef {object} Row See row.h.
 * @property {number} at
 * @property {number} last The place of the last row that it holds.
 * @property {number} depth
 * @property {number} offset
 * @property {string} name
 * @property {string} detail
 * @property {string} edge
 * @property {number} size
 * @property {string} hex
 * @property {number | null} memo
 * @property {boolean} fetches
 * @property {boolean} saves
 * @property {HTMLElement[]} cells
 * @property {HTMLElement} line
 * @property {Row} [parent]
 * @property {Entry} [entry]
 *
 * @typedef {{index: number, what: string, uses: Row[], line?: HTMLElement}} Entry Of the memo.
 * @typedef {Node | string} Child
 */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Row[]} */
const rows = JSON.parse(byId("rows").textContent).map(
  /** @type {(columns: unknown[], at: number) => object} */
  ([depth, offset, name, detail, edge, size, hex, memo, fetches, saves], at) =>
    ({ at, last: at, depth, offset, name, detail, edge, size, hex, memo, fetches, saves, cells: [] }));
/** @type {Entry[]} */
const entries = [];
const panes = ["steps", "bytes", "memo"].map(byId);
/** @type {WeakMap<EventTarget, Row>} */
const rowOf = new WeakMap();

/**
 * Text from the file only ever becomes a text node.
 * @param {string} tag @param {string} className @param {Child[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}
/** @type {(className: string, ...children: Child[]) => HTMLElement} */
const span = (className, ...children) => element("span", className, ...children);
/** @type {(className: string, label: number | string, ...children: Child[]) => HTMLElement} */
const line = (className, label, ...children) =>
  element("div", `line ${className}`, span("offset", `${label}`), ...children);

/** @param {HTMLElement} pane @param {HTMLElement[]} lines */
function fill(pane, lines) {
  for (let start = 0; start < lines.length; start += LINES_PER_BLOCK) {
    const block = element("div", "block", ...lines.slice(start, start + LINES_PER_BLOCK));
    block.style.height = `calc(${block.childElementCount} * var(--line))`;
    pane.append(block);
  }
}

function nestRows() {
  /** @type {Row[]} */
  const open = [];
  for (const row of rows) {
    for (let top; (top = open.at(-1)) && top.depth >= row.depth; open.pop()) top.last = row.at - 1;
    row.parent = open.at(-1);
    open.push(row);
  }
  for (const row of open) row.last = rows.length - 1;
}

/** @param {Row | undefined} row */
function lineage(row) {
  const found = [];
  for (; row; row = row.parent) found.push(row);
  return found.reverse();
}

/** @param {Row} row */
const label = (row) => `${row.name} ${row.detail}`.trim();

// Each pickle of a legacy file has a memo of its own, so a get belongs to the latest put.
function collectMemo() {
  const latest = new Map();
  for (const row of rows) {
    if (row.memo === null) continue;
    if (!row.fetches) {
      /** @type {Row | undefined} */
      let saved = row;
      while (saved && !saved.saves) saved = saved.parent;
      const what = saved ? saved.detail : label(rows[row.at - 1]);
      entries.push({ index: row.memo, what, uses: [] });
      latest.set(row.memo, entries.at(-1));
    }
    row.entry = latest.get(row.memo);
    row.entry?.uses.push(row);
  }
}

/** @param {Row} row */
function stepLine(row) {
  row.line = line(row.size ? "write" : "step", row.offset,
    " ".repeat(2 * Math.min(row.depth, DEEPEST_INDENT)), span("name", row.name));
  if (row.edge) row.line.append(` ${row.edge}`);
  if (row.detail) row.line.append(span("detail", ` ${row.detail}`));
  if (row.memo !== null) row.line.append(span("index", ` memo ${row.memo}`));
  rowOf.set(row.line, row);
  return row.line;
}

/** @param {Entry} entry */
function memoLine(entry) {
  const gets = entry.uses.length - 1;
  entry.line = line("entry", entry.index, entry.what);
  if (gets) entry.line.append(span("detail", ` ${gets} ${gets === 1 ? "get" : "gets"}`));
  rowOf.set(entry.line, entry.uses[0]);
  return entry.line;
}

/** @param {Row} row @param {string} className @param {string} text */
function cell(row, className, text) {
  const made = span(className, text);
  row.cells.push(made);
  rowOf.set(made, row);
  return made;
}

/** @param {string} pair */
function character(pair) {
  const code = parseInt(pair, 16);
  return code >= 0x20 && code < 0x7f ? String.fromCharCode(code) : ".";
}

function byteLines() {
  const lines = [];
  let hex, text, next;
  for (const row of rows.filter((row) => row.size)) {
    const pairs = row.hex.match(/../g) ?? [];
    for (let done = 0; done < pairs.length;) {
      const offset = row.offset + done;
      const column = offset % BYTES_PER_LINE;
      if (!hex || !text || column === 0 || offset !== next) {
        hex = span("hex", "   ".repeat(column));
        text = span("text", " ".repeat(column));
        lines.push(line("", offset - column, hex, text));
      }
      const part = pairs.slice(done, done + BYTES_PER_LINE - column);
      hex.append(cell(row, "pairs", part.join(" ")), " ");
      text.append(cell(row, "characters", part.map(character).join("")));
      done += part.length;
      next = offset + part.length;
    }
    const rest = row.size - pairs.length;
    if (rest) lines.push(line("", "", cell(row, "gap", `… ${rest} more bytes`)));
  }
  return lines;
}

/**
 * The row, all that it holds, their bytes, and the memo entries that they put or get.
 * @param {Row} row
 */
function extent(row) {
  return rows.slice(row.at, row.last + 1).flatMap(
    (inner) => [inner.line, ...inner.cells, ...(inner.entry?.line ? [inner.entry.line] : [])]);
}

/** The other puts and gets of the row's memo entry. @param {Row} row */
const kin = (row) => (row.entry?.uses ?? []).filter((use) => use !== row).flatMap(
  (use) => [use.line, ...use.cells]);

/** @type {Map<string, HTMLElement[]>} */
const marked = new Map();
/** @param {string} className @param {HTMLElement[]} elements */
function mark(className, elements) {
  for (const old of marked.get(className) ?? []) old.classList.remove(className);
  for (const now of elements) now.classList.add(className);
  marked.set(className, elements);
}

/** @param {Row} row */
function describe(row) {
  const steps = lineage(row);
  const path = steps.map((step) => step.edge).join("");
  const size = rows.slice(row.at, row.last + 1).reduce((sum, inner) => sum + inner.size, 0);
  const names = steps.slice(-5, -1).map((step) => step.name);
  return `offset ${row.offset} (0x${row.offset.toString(16)}), ${size} ${size === 1 ? "byte" : "bytes"}` +
    `${path ? `, at ${path}` : ""}: ${[...names, label(row)].join(" > ")}`;
}

/** @type {Row | undefined} */
let held;
/** @param {Row | undefined} row */
function point(row) {
  mark("lit", row ? extent(row) : []);
  const shown = row ?? held;
  mark("kin", shown ? kin(shown) : []);
  if (shown) byId("place").textContent = describe(shown);
}

/**
 * @param {Row} row
 * @param {HTMLElement} [source] The pane that stays where it is.
 * @param {number} [share] How far down the others show the row, if they must move.
 */
function hold(row, source, share = 1 / 3) {
  held = row;
  const elements = extent(row);
  mark("held", elements);
  point(undefined);
  for (const pane of panes.filter((pane) => pane !== source)) {
    const target = elements.find((candidate) => pane.contains(candidate));
    if (!target) continue;
    const [box, view] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
    if (box.top < view.top || box.bottom > view.top + pane.clientHeight) {
      pane.scrollTop += box.top - view.top - pane.clientHeight * share;
    }
  }
}

/** @param {Event} event */
function rowUnder(event) {
  let node = /** @type {Node | null} */ (event.target);
  while (node && !rowOf.has(node)) node = node.parentNode;
  return node ? rowOf.get(node) : undefined;
}

nestRows();
collectMemo();
fill(panes[0], rows.map(stepLine));
fill(panes[1], byteLines());
fill(panes[2], entries.map(memoLine));

// What a step does comes after it, and what an opcode works on comes before.
if (document.body.dataset.focus) {
  const row = rows[Number(document.body.dataset.focus)];
  hold(row, undefined, row.saves ? 0.1 : 0.85);
  // In a narrow pane, a deep step would start out of sight. Its block must have its width first.
  /** @type {HTMLElement} */ (row.line.parentElement).style.contentVisibility = "visible";
  const name = /** @type {HTMLElement} */ (row.line.querySelector(".name"));
  const indent = name.getBoundingClientRect().left - panes[0].getBoundingClientRect().left;
  if (indent > panes[0].clientWidth / 2) panes[0].scrollLeft = indent - 16;
}

for (const pane of panes) {
  pane.addEventListener("mouseover", (event) => point(rowUnder(event)));
  pane.addEventListener("mouseleave", () => point(undefined));
  pane.addEventListener("click", (event) => {
    const row = rowUnder(event);
    if (row) hold(row, pane);
  });
}
document.addEventListener("keydown", (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const row = move && rows[held ? held.at + move : 0];
  if (!row) return;
  event.preventDefault();
  hold(row);
});
