// The side panel for the selected variable: its beliefs, likelihood, tests, relatives and CPT.

import { stateBars, testBars } from "./bars.js";
import { byId, make } from "./dom.js";
import { brief } from "./evidence.js";

const MOST_RELATIVES = 40;

/** Fills the panel, and returns the function that shows an answer in it. */
export function inspect(node, nodes, evidence, actions) {
  const panel = byId("inspector");
  panel.hidden = !node;
  if (!node) return () => {};

  const isDiscrete = node.states.length > 0;
  const [states, showStates] = stateBars(node, evidence, 0);
  const [input, showInput] = (isDiscrete ? sliders : readingField)(node, evidence);
  const [tests, showTests] = testBars(node);
  const parents = node.parents.map((place) => nodes[place]);
  const children = nodes.filter((other) => other.parents.includes(node.place));
  const retract = make("button", { onclick: () => evidence.retract(node) }, "Retract");
  const nearby = make("button", { onclick: () => actions.showAround(node) }, "Show neighbourhood");
  nearby.hidden = !actions.canNarrow;
  panel.replaceChildren(
    make("h2", {}, node.title ?? node.name),
    node.title && node.title !== node.name ? make("p.faint", {}, node.name) : "",
    states,
    ...(node.states.length === 1
      ? []
      : [make("h3", {}, isDiscrete ? "Likelihood" : "Reading"), input]),
    ...(node.tests ? [make("h3", {}, "Tests: belief against threshold"), tests] : []),
    ...relatives("Parents", parents, actions.goTo),
    ...relatives("Children", children, actions.goTo),
    cptTable(node),
    make("div.buttons.actions", {}, retract, nearby),
  );

  return (answer) => {
    const finding = evidence.findings.get(node);
    states.classList.toggle("found", Boolean(finding));
    retract.disabled = !finding;
    showStates(answer);
    showInput(finding);
    showTests(answer);
  };
}

function sliders(node, evidence) {
  const weights = (finding = evidence.findings.get(node)) => {
    if (!finding) return node.states.map(() => 1);
    if (!finding.likelihood) return node.states.map((_, state) => Number(state === finding.state));
    const scale = Math.max(1, ...finding.likelihood);
    return finding.likelihood.map((weight) => weight / scale);
  };
  const rows = node.labels.map((label, state) => {
    const slider = make("input", { type: "range", min: 0, max: 1, step: 0.01, ariaLabel: label });
    slider.oninput = () => {
      const likelihood = weights().with(state, slider.valueAsNumber);
      evidence.preview(node, likelihood.every((weight) => weight === 1) ? null : { likelihood });
    };
    slider.onchange = () => evidence.commit();
    return { label, slider, output: make("output") };
  });
  const lines = rows.map(({ label, slider, output }) =>
    make("label.slider", {}, make("span.cut", {}, label), slider, output),
  );

  function show(finding) {
    weights(finding).forEach((weight, state) => {
      rows[state].slider.value = weight;
      rows[state].output.value = brief(weight);
    });
  }
  return [make("div", {}, ...lines), show];
}

function readingField(node, evidence) {
  const field = make("input", { type: "number", step: "any", ariaLabel: "Reading" });
  field.onchange = () => {
    if (field.value === "") evidence.retract(node);
    else evidence.set(node, { reading: field.valueAsNumber });
  };
  return [field, (finding) => (field.value = finding?.reading ?? "")];
}

function relatives(heading, nodes, goTo) {
  if (!nodes.length) return [];
  const buttons = nodes
    .slice(0, MOST_RELATIVES)
    .map((node) => make("button.cut", { onclick: () => goTo(node) }, node.caption));
  const rest = nodes.length - buttons.length;
  const more = rest ? make("span.faint", {}, `and ${rest} more`) : "";
  return [make("h3", {}, heading), make("div.buttons", {}, ...buttons, more)];
}

function cptTable(node) {
  const image = make("img", { alt: `The CPT of ${node.caption}` });
  const details = make("details", {}, make("summary", {}, "CPT"), make("div.cpt", {}, image));
  details.ontoggle = () => (image.src = `/api/cpt?${new URLSearchParams({ node: node.name })}`);
  return details;
}
