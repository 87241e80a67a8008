// Small helpers for the document.
export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const still = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
export const isShortcut = (event) => (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
/** Whether a key would put a character into a box. A browser's autofill names no key. */
export const isText = (event) => event.key?.length === 1 && !isShortcut(event);

/** Handles events on anything that matches, whenever it joins the page. */
export function on(type, selector, handler, options = {}) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  };
  document.addEventListener(type, listener, options);
}

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Marks state that only the browser knows. A redraw leaves `data-is-` attributes alone. */
export function flag(element, name, value = true) {
  element.toggleAttribute(`data-is-${name}`, value);
}
