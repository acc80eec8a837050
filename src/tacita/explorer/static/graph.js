// The cards and arrows, at the places that the server chose.

import { stateBars, testBars } from "./bars.js";
import { byId, make, makeSvg, setText } from "./dom.js";

const MOST_ANIMATED = 30; // With more cards, moving bars would delay the next click.

export class Graph {
  #cards = new Map();
  #edges = [];

  constructor(network, layout, evidence, actions) {
    for (const placed of layout.cards) {
      const node = network.nodes[placed.node];
      this.#cards.set(node, card(node, placed, network.cardRoom, evidence, actions));
    }
    for (const { ends, line, head } of layout.edges) {
      const paths = [
        makeSvg("path", { class: "line", d: line }),
        makeSvg("path", { class: "head", d: head }),
      ];
      this.#edges.push({ ends, element: makeSvg("g", { class: "edge" }, ...paths) });
    }
    byId("cards").replaceChildren(...[...this.#cards.values()].map((card) => card.element));
    byId("edges").replaceChildren(...this.#edges.map((edge) => edge.element));
    byId("world").classList.toggle("small", this.#cards.size <= MOST_ANIMATED);
  }

  /** A card's [x, y, width, height], if it is on show. */
  box(node) {
    return this.#cards.get(node)?.box;
  }

  /** The variable on show that has the most edges. */
  hub() {
    const degrees = Map.groupBy(
      this.#edges.flatMap((edge) => edge.ends),
      (place) => place,
    );
    const degree = (node) => degrees.get(node.place)?.length ?? 0;
    return [...this.#cards.keys()].reduce((a, b) => (degree(b) > degree(a) ? b : a));
  }

  show(answer) {
    for (const card of this.#cards.values()) card.show(answer);
  }

  select(selected) {
    const stop = this.#cards.has(selected) ? selected : this.#cards.keys().next().value;
    for (const [node, { element }] of this.#cards) {
      element.classList.toggle("selected", node === selected);
      element.tabIndex = node === stop ? 0 : -1; // Tab enters the graph once; arrows do the rest.
    }
    const near = this.#edges.filter(({ ends }) => ends.includes(selected?.place));
    byId("near").replaceChildren(...near.map(({ element }) => element.cloneNode(true)));
  }

  focus(node) {
    this.#cards.get(node)?.element.focus({ preventScroll: true });
  }

  /** The nearest card in a direction, where straying sideways counts double. */
  beside(from, [dx, dy]) {
    if (!this.#cards.has(from)) return this.#cards.keys().next().value;
    const [x, y] = centre(this.box(from));
    let [nearest, least] = [from, Infinity];
    for (const [node, { box }] of this.#cards) {
      const [toX, toY] = centre(box);
      const ahead = (toX - x) * dx + (toY - y) * dy;
      const distance = ahead + 2 * Math.abs((toX - x) * dy - (toY - y) * dx);
      if (ahead > 10 && distance < least) [nearest, least] = [node, distance];
    }
    return nearest;
  }
}

const centre = ([x, y, width, height]) => [x + width / 2, y + height / 2];

function card(node, { box, hidden }, room, evidence, { select, goTo }) {
  const [states, showStates] = stateBars(node, evidence, -1);
  const [tests, showTests] = testBars(node, room.tests);
  const reading = make("div.reading.faint");
  const tag = make("span.tag");
  const element = make(
    node.tests ? "div.card.testing" : "div.card",
    { role: "group", ariaLabel: node.title ?? node.name },
    make("header.cut", { title: node.name, ondblclick: () => goTo(node) }, node.caption),
    node.states.length ? states : reading,
    node.tests ? tests : "",
    tag,
    hidden ? make("span.tag.more", {}, `${hidden} more`) : "",
  );
  element.addEventListener("click", () => select(node));
  element.addEventListener("focus", () => element.matches(":focus-visible") && select(node));
  const [left, top, width, height] = box.map((length) => `${Math.round(length)}px`);
  Object.assign(element.style, { left, top, width, height });
  const isLong = node.states.length > room.states;
  states.classList.toggle("long", isLong);
  states.style.setProperty("--room", room.states);

  function show(answer) {
    const finding = evidence.findings.get(node);
    element.classList.toggle("found", Boolean(finding));
    element.classList.toggle("conflict", answer.conflict?.includes(node.place) ?? false);
    setText(tag, finding ? (finding.likelihood ? "likelihood" : "observed") : "");
    setText(reading, finding?.reading === undefined ? "continuous" : `reads ${finding.reading}`);
    showStates(answer);
    if (isLong && answer.beliefs) sortByBelief(states, answer.beliefs[node.place]);
    showTests(answer);
  }
  return { element, box, show };
}

/** A card with too many states scrolls, so the most probable must come first. */
function sortByBelief(states, beliefs) {
  const ranked = [...beliefs.keys()].sort((a, b) => beliefs[b] - beliefs[a]);
  ranked.forEach((state, rank) => (states.children[state].style.order = rank));
}
