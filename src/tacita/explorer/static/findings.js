// The list of findings, their probability, and the banner that explains what went wrong.

import { byId, make, setText } from "./dom.js";

export function showFindings(answer, evidence, goTo) {
  const items = [...evidence.findings.keys()].map((node) => {
    const text = evidence.describe(node);
    const retract = { onclick: () => evidence.retract(node), ariaLabel: `Retract ${text}` };
    return make(
      answer.conflict?.includes(node.place) ? "li.conflict" : "li",
      {},
      make("button.cut", { onclick: () => goTo(node), title: text }, text),
      make("button", retract, "×"),
    );
  });
  byId("findings").replaceChildren(...items);
  setText(byId("probability"), summary(answer, evidence));
  byId("undo").disabled = !evidence.canUndo;
  byId("redo").disabled = !evidence.canRedo;
  byId("clear").disabled = !items.length;
  document.body.classList.toggle("has-evidence", items.length > 0 && Boolean(answer.beliefs));
}

function summary({ logEvidence, conflict }, evidence) {
  if (!evidence.findings.size) {
    return "Click a state to observe it, or a variable’s name to slide its likelihood.";
  }
  if (logEvidence === undefined) return conflict ? "Pr(evidence) = 0" : "";
  // With a likelihood or a reading it is no probability, and may be over 1.
  const isHard = [...evidence.findings.values()].every((finding) => "state" in finding);
  const value =
    isHard && logEvidence > -600
      ? `Pr(evidence) = ${Math.exp(logEvidence).toPrecision(4)}`
      : `log Pr(evidence) = ${logEvidence.toFixed(3)}`;
  return `${value}. Ticks mark the prior beliefs.`;
}

export function showAlert(answer, nodes, evidence) {
  const parts = [];
  if (answer.error) parts.push(message("There is no answer.", answer.error));
  for (const reason of answer.rejected ?? []) {
    parts.push(message("A finding in the address was left out.", reason));
  }
  if (answer.conflict) {
    parts.push(
      ...explanation(
        answer.conflict.map((place) => nodes[place]),
        evidence,
      ),
    );
  }
  byId("alert").replaceChildren(...parts);
  byId("alert").hidden = !parts.length;
}

const message = (heading, text) => make("p", {}, make("strong", {}, heading), " ", text);

function explanation(culprits, evidence) {
  const listed = new Intl.ListFormat("en").format(culprits.map((node) => evidence.describe(node)));
  const verdict = culprits.length === 1 ? "has probability zero" : "cannot hold together";
  const retractions = culprits.map((node) =>
    make("button.cut", { onclick: () => evidence.retract(node) }, `Retract ${node.caption}`),
  );
  const undo = evidence.canUndo ? make("button", { onclick: () => evidence.undo() }, "Undo") : "";
  return [message("This evidence is impossible.", `${listed} ${verdict}.`), undo, ...retractions];
}
