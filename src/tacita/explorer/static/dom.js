// Builds elements. Strings become text nodes, so no name is ever read as markup.

export const byId = (id) => document.getElementById(id);

/** An element from a selector such as "span.cut.faint", its properties and its children. */
export function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

export function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Leaves unchanged text alone, which spares the browser most of its work on a large network. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
