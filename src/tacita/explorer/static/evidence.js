// The findings, their history, and their form in the address.
//
// A finding is {state: position}, {likelihood: [...]} or {reading: number}. In the address, a
// state or a reading is one value, and a likelihood repeats the name: ?rain=yes&wet=1&wet=4.

export class Evidence {
  #history;
  #step = 0;
  #onChange;

  constructor(nodes, findings, onChange) {
    this.findings = new Map(findings.map(([place, finding]) => [nodes[place], finding]));
    this.#history = [this.findings];
    this.#onChange = onChange;
  }

  get canUndo() {
    return this.#step > 0;
  }

  get canRedo() {
    return this.#step < this.#history.length - 1;
  }

  /** Changes a finding without making a step to undo, as while a slider is held. */
  preview(node, finding) {
    this.findings = new Map(this.findings);
    if (finding) this.findings.set(node, finding);
    else this.findings.delete(node);
    this.#onChange();
  }

  commit() {
    if (this.findings === this.#history[this.#step]) return;
    this.#history.splice(this.#step + 1, Infinity, this.findings);
    this.#moveTo(this.#step + 1);
  }

  set(node, finding) {
    this.preview(node, finding);
    this.commit();
  }

  retract(node) {
    if (this.findings.has(node)) this.set(node, null);
  }

  /** Observes a state, or retracts it if it is the one observed. */
  toggle(node, state) {
    this.set(node, this.findings.get(node)?.state === state ? null : { state });
  }

  clear() {
    this.findings = new Map();
    this.commit();
  }

  undo() {
    if (this.canUndo) this.#moveTo(this.#step - 1);
  }

  redo() {
    if (this.canRedo) this.#moveTo(this.#step + 1);
  }

  parameters() {
    const parameters = new URLSearchParams();
    for (const [node, { state, likelihood, reading }] of this.findings) {
      for (const value of likelihood ?? [reading ?? node.states[state]]) {
        parameters.append(node.name, value);
      }
    }
    return parameters;
  }

  describe(node) {
    const { state, likelihood, reading } = this.findings.get(node);
    if (likelihood) return `${node.caption} ~ ${likelihood.map(brief).join(" : ")}`;
    return `${node.caption} = ${reading ?? node.labels[state]}`;
  }

  #moveTo(step) {
    this.#step = step;
    this.findings = this.#history[step];
    const address = new URL(location);
    address.search = this.parameters();
    history.replaceState(null, "", address);
    this.#onChange();
  }
}

export const brief = (number) => String(Number(number.toPrecision(3)));
