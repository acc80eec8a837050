// Holds the page's state, and joins its parts.

import { ask, coalescing } from "./api.js";
import { Camera } from "./camera.js";
import { byId, counted } from "./dom.js";
import { Evidence } from "./evidence.js";
import { showAlert, showFindings } from "./findings.js";
import { Graph } from "./graph.js";
import { inspect } from "./inspector.js";
import { enableKeys, ZOOM_STEP } from "./keys.js";
import { enableSearch } from "./search.js";

class Explorer {
  camera = new Camera(byId("viewport"), byId("world"));
  selected = null;
  around = null; // The variable whose neighbourhood is on show, if any.
  #network;
  #answer;
  #isWholeAtFirst;
  #showInspector = () => {};

  constructor(network, layout, answer) {
    this.#network = network;
    this.#answer = answer;
    this.#isWholeAtFirst = !layout.note;
    this.canNarrow = network.canNarrow;
    const refresh = coalescing(() => this.#refresh());
    this.evidence = new Evidence(network.nodes, answer.findings, () => {
      document.body.ariaBusy = "true";
      queueMicrotask(refresh);
    });
    this.#arrange(layout);
  }

  select = (node) => {
    if (node === this.selected) return;
    this.selected = node;
    this.graph.select(node);
    this.#showInspector = inspect(node, this.#network.nodes, this.evidence, this);
    this.#showInspector(this.#answer);
  };

  /** Selects a variable and brings it into view, in its own neighbourhood if it is not on show. */
  goTo = async (node) => {
    this.select(node);
    if (!this.graph.box(node)) await this.showAround(node);
    if (this.graph.box(node)) this.camera.reveal(this.graph.box(node));
    this.graph.focus(node);
  };

  showAround = async (node) => {
    try {
      const layout = await ask("layout", node ? { around: node.name } : {});
      this.around = node;
      this.#arrange(layout);
    } catch (error) {
      showAlert({ error: error.message });
    }
  };

  #arrange(layout) {
    this.graph = new Graph(this.#network, layout, this.evidence, this);
    this.graph.select(this.selected);
    const wanted = [this.selected, ...this.evidence.findings.keys(), this.graph.hub()];
    this.camera.open(layout.size, wanted.map((node) => this.graph.box(node)).find(Boolean));
    byId("excerpt").hidden = !layout.note;
    byId("note").textContent = layout.note;
    byId("everything").hidden = !this.#isWholeAtFirst;
    this.#show();
  }

  async #refresh() {
    const { findings } = this.evidence;
    const question = ask("beliefs", this.evidence.parameters());
    const answer = await question.catch((error) => ({ error: error.message }));
    const isCurrent = findings === this.evidence.findings;
    // A slightly late answer keeps the bars moving under a slider. A late conflict would mislead.
    if (!isCurrent && !answer.beliefs) return;
    this.#answer = answer;
    this.#show();
    document.body.ariaBusy = String(!isCurrent);
  }

  #show() {
    this.graph.show(this.#answer);
    this.#showInspector(this.#answer);
    showFindings(this.#answer, this.evidence, this.goTo);
    showAlert(this.#answer, this.#network.nodes, this.evidence);
  }
}

async function start() {
  const questions = [ask("network"), ask("layout"), ask("beliefs", location.search)];
  const [network, layout, answer] = await Promise.all(questions);
  const { nodes, title } = network;
  nodes.forEach((node, place) => (node.place = place));
  const edges = nodes.reduce((total, node) => total + node.parents.length, 0);
  document.title = `${title} · tacita`;
  byId("title").textContent = title;
  byId("counts").textContent = `${counted(nodes.length, "node")}, ${counted(edges, "edge")}`;

  const explorer = new Explorer(network, layout, answer);
  const { camera, evidence } = explorer;
  enableSearch(nodes, explorer.goTo);
  enableKeys(explorer);
  byId("undo").onclick = () => evidence.undo();
  byId("redo").onclick = () => evidence.redo();
  byId("clear").onclick = () => evidence.clear();
  byId("everything").onclick = () => explorer.showAround(null);
  byId("fit").onclick = () => camera.fit();
  byId("zoom-in").onclick = () => camera.zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => camera.zoomBy(1 / ZOOM_STEP);
  byId("viewport").onclick = (event) => event.target.closest(".card") || explorer.select(null);
  document.body.ariaBusy = "false";
}

start().catch((error) => showAlert({ error: error.message }));
