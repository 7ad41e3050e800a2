// A tree that folds and searches, by mouse and by keyboard.

import { element } from "./dom.js";

const OPEN_AT_FIRST = 40;
const ROWS_AT_A_TIME = 300;
const LONGEST_PATH = 400;
const DEEPEST_INDENT = 16;
const WIDEST_ALIGNED_LABEL = 32;
const PAGE = 15;

/**
 * @typedef {object} Item
 * @property {Item | undefined} parent
 * @property {Item[]} children
 * @property {number} depth
 * @property {string} label
 * @property {string} description
 * @property {string} path
 * @property {boolean} isPrefix
 * @property {boolean} hasTensors
 * @property {number | null} object
 * @property {number} labelsWidth That which its children's labels share, so that a column follows.
 * @property {boolean} open
 * @property {boolean} wanted Whether the search leaves it in.
 */

/** @param {Line[]} lines @returns {Item[]} Each before those below it. */
function itemsOf(lines) {
  /** @type {Item[]} */
  const latest = [];
  /** @type {string[]} For each depth, what the paths below it start with. */
  const stems = [];
  return lines.map(([depth, label, description, isPrefix, hasTensors, object]) => {
    const stem = stems[depth - 1] ?? "";
    const path = (stem + label).slice(-LONGEST_PATH);
    // The labels below a prefix repeat it.
    stems[depth] = isPrefix ? stem : path && `${path}.`;
    const parent = latest[depth - 1];
    const facts = { depth, label, description, path, isPrefix, hasTensors, object };
    latest[depth] = { ...facts, parent, children: [], labelsWidth: 0, open: false, wanted: true };
    parent?.children.push(latest[depth]);
    if (parent && label.length <= WIDEST_ALIGNED_LABEL) {
      parent.labelsWidth = Math.max(parent.labelsWidth, label.length);
    }
    return latest[depth];
  });
}

/** Level by level, what holds tensors, while it fits. @param {Item} root */
function openAtFirst(root) {
  let rows = 1;
  for (const queue = [root]; queue.length > 0; ) {
    const item = /** @type {Item} */ (queue.shift());
    const fits = rows + item.children.length <= OPEN_AT_FIRST;
    item.open = item === root || (fits && (item.hasTensors || !root.hasTensors));
    if (!item.open) continue;
    rows += item.children.length;
    if (fits) queue.push(...item.children);
  }
}

export class Tree {
  /** @type {Item[]} */
  #items = [];
  /** @type {Item[]} Those that are not folded away. Only the first are drawn. */
  #rows = [];
  /** @type {string[]} */
  #words = [];
  #at = 0;

  /** @param {HTMLElement} view @param {(object: number, path: string) => void} onTensor */
  constructor(view, onTensor) {
    this.view = view;
    this.onTensor = onTensor;
    view.onkeydown = (event) => this.#press(event);
    view.onscroll = () => {
      if (view.scrollTop + 2 * view.clientHeight < view.scrollHeight) return;
      this.#drawUpTo(view.childElementCount + ROWS_AT_A_TIME);
    };
  }

  /** @param {Line[]} lines */
  show(lines) {
    this.#items = itemsOf(lines);
  }

  /** Leaves the items that have every word, and those above them. @param {string} query */
  search(query) {
    this.#words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const searching = this.#words.length > 0;
    let matches = 0;
    for (const item of this.#items) Object.assign(item, { wanted: !searching, open: searching });
    for (const item of searching ? this.#items.toReversed() : []) {
      const text = `${item.path} ${item.description}`.toLowerCase();
      if (!item.isPrefix && this.#words.every((word) => text.includes(word))) {
        item.wanted = true;
        matches += 1;
      }
      if (item.wanted && item.parent) item.parent.wanted = true;
    }
    if (!searching) openAtFirst(this.#items[0]);
    this.#drawFromTop();
    return searching ? matches : undefined;
  }

  /** @param {boolean} open */
  openAll(open) {
    for (const item of this.#items) item.open = open || !item.parent;
    this.#drawFromTop();
  }

  #drawFromTop() {
    this.view.replaceChildren();
    this.#at = 0;
    this.#draw();
  }

  #draw() {
    this.#rows = [];
    let foldedAt = Infinity;
    for (const item of this.#items) {
      if (item.depth > foldedAt || !item.wanted) continue;
      foldedAt = item.open ? Infinity : item.depth;
      this.#rows.push(item);
    }
    const { childElementCount, scrollTop } = this.view;
    this.view.replaceChildren();
    this.#drawUpTo(Math.max(childElementCount, this.#at + ROWS_AT_A_TIME));
    this.view.scrollTop = scrollTop;
    this.#select(this.#at);
  }

  /** @param {number} count */
  #drawUpTo(count) {
    const end = Math.min(count, this.#rows.length);
    for (let at = this.view.childElementCount; at < end; at += 1) this.view.append(this.#row(at));
  }

  /** @param {number} at */
  #row(at) {
    const item = this.#rows[at];
    const onclick = (/** @type {MouseEvent} */ event) => {
      if (!getSelection()?.isCollapsed) return;
      this.#select(at);
      if (event.target === twisty) this.#toggle(item);
      else this.#activate(item);
    };
    const twisty = element("span", { className: "twisty" });
    const row = element(
      "div",
      { id: `row-${at}`, role: "treeitem", ariaLevel: String(item.depth + 1), onclick },
      twisty,
      element(
        "span",
        { className: "words" },
        element("span", { className: "label" }, ...this.#marked(item.label)),
        element("span", { className: "description" }, ...this.#marked(item.description)),
      ),
    );
    if (this.#folds(item)) row.ariaExpanded = String(item.open);
    row.classList.toggle("tensor", item.object !== null);
    row.style.setProperty("--depth", String(Math.min(item.depth, DEEPEST_INDENT)));
    row.style.setProperty("--label", String(item.parent?.labelsWidth ?? 0));
    return row;
  }

  /** @param {string} text @returns {(Node | string)[]} */
  #marked(text) {
    if (this.#words.length === 0) return [text];
    const words = this.#words.map((word) => word.replace(/\W/g, "\\$&"));
    const parts = text.split(new RegExp(`(${words.join("|")})`, "i"));
    return parts.map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));
  }

  /** @param {Item} item */
  #folds(item) {
    return item.children.some((child) => child.wanted);
  }

  /** @param {Item} item */
  #toggle(item) {
    item.open = !item.open;
    this.#draw();
  }

  /** @param {Item} item */
  #activate(item) {
    if (item.object === null) this.#toggle(item);
    else this.onTensor(item.object, item.path);
  }

  /** @param {number} at */
  #select(at) {
    this.#at = Math.max(0, Math.min(at, this.#rows.length - 1));
    this.#drawUpTo(this.#at + 1);
    this.view.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    this.view.children[this.#at]?.setAttribute("aria-selected", "true");
    this.view.setAttribute("aria-activedescendant", `row-${this.#at}`);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [at, item] = [this.#at, this.#rows[this.#at]];
    if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
    const folds = this.#folds(item);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowDown: () => this.#select(at + 1),
      ArrowUp: () => this.#select(at - 1),
      PageDown: () => this.#select(at + PAGE),
      PageUp: () => this.#select(at - PAGE),
      Home: () => this.#select(0),
      End: () => this.#select(Math.min(this.#rows.length, at + 10 * ROWS_AT_A_TIME)),
      ArrowRight: () => folds && (item.open ? this.#select(at + 1) : this.#toggle(item)),
      ArrowLeft: () =>
        folds && item.open ? this.#toggle(item) : this.#select(this.#rows.indexOf(item.parent ?? item)),
      Enter: () => this.#activate(item),
      " ": () => this.#toggle(item),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
    this.view.children[this.#at].scrollIntoView({ block: "nearest" });
  }
}
