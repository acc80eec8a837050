// Finds variables by name or title, whatever the case and accents.

import { byId, make } from "./dom.js";

const MOST_MATCHES = 12;

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export function enableSearch(nodes, goTo) {
  const [field, list] = [byId("search"), byId("matches")];
  const entries = nodes.map((node) => ({ node, keys: [node.name, node.title ?? ""].map(fold) }));
  let matches = [];
  let active = 0;

  function find() {
    const wanted = fold(field.value.trim());
    const rank = ({ keys }) =>
      keys.includes(wanted) ? 0 : keys.some((key) => key.startsWith(wanted)) ? 1 : 2;
    matches = entries
      .filter(({ keys }) => keys.some((key) => key.includes(wanted)))
      .sort((a, b) => rank(a) - rank(b))
      .slice(0, MOST_MATCHES)
      .map(({ node }) => node);
    active = 0;
    show(wanted !== "");
  }

  function show(isOpen) {
    const options = matches.map((node, i) => {
      const option = { id: `match-${i}`, role: "option", ariaSelected: String(i === active) };
      return make("li.cut", { ...option, onclick: () => choose(node) }, node.caption);
    });
    list.replaceChildren(
      ...(options.length ? options : [make("li.faint", {}, "No such variable")]),
    );
    list.hidden = !isOpen;
    field.ariaExpanded = String(isOpen);
    field.setAttribute("aria-activedescendant", isOpen ? `match-${active}` : "");
  }

  function choose(node) {
    field.value = "";
    field.blur();
    goTo(node);
  }

  field.oninput = field.onfocus = find;
  field.onblur = () => show(false);
  list.onmousedown = (event) => event.preventDefault(); // Or the list closes before the click.
  field.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!matches.length || !(step || (event.key === "Enter" && !list.hidden))) return;
    event.preventDefault();
    if (!step) return choose(matches[active]);
    active = (active + step + matches.length) % matches.length;
    show(true);
  };
}
