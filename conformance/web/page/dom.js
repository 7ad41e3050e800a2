// Text from a file only ever becomes a text node, through these.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function part(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new TypeError(`index.html has no such #${id}`);
  return found;
}

/** @param {string} id */
export const box = (id) => part(id, HTMLElement);

/** The items of a <dl>. @param {Pair[]} pairs */
export const definitions = (pairs) =>
  pairs.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]);

/** Our own prose, in which backticks mark code. @param {string} text */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? element("code", {}, piece) : piece));
