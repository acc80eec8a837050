// The keyboard. The list in index.html tells users the same.

import { byId } from "./dom.js";

export const ZOOM_STEP = 1.3;

const PAN_STEP = 120;
const DIRECTIONS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

export function enableKeys(explorer) {
  addEventListener("keydown", (event) => {
    const action = event.defaultPrevented || event.altKey ? null : actionFor(event, explorer);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

function actionFor(event, explorer) {
  const { camera, evidence, graph, selected } = explorer;
  const key = event.key.toLowerCase();
  const undoing = {
    z: () => (event.shiftKey ? evidence.redo() : evidence.undo()),
    y: () => evidence.redo(),
  };
  if (event.target.matches("input")) {
    if (key === "escape") return () => (selected ? graph.focus(selected) : event.target.blur());
    if (event.target.type !== "range" || key in DIRECTIONS) return null;
  }
  if (event.ctrlKey || event.metaKey) return undoing[key];
  if (key in DIRECTIONS) {
    const [dx, dy] = DIRECTIONS[key];
    if (event.shiftKey) return () => camera.pan(-dx * PAN_STEP, -dy * PAN_STEP);
    return () => explorer.goTo(graph.beside(selected, [dx, dy]));
  }
  if (selected && key >= 1 && key <= selected.states.length) {
    return () => evidence.toggle(selected, key - 1);
  }
  return {
    ...undoing,
    "/": () => byId("search").focus(),
    "+": () => camera.zoomBy(ZOOM_STEP),
    "=": () => camera.zoomBy(ZOOM_STEP),
    "-": () => camera.zoomBy(1 / ZOOM_STEP),
    0: () => camera.fit(),
    l: () => document.querySelector("#inspector input")?.focus(),
    n: () => explorer.showAround(selected === explorer.around ? null : selected),
    delete: () => evidence.retract(selected),
    backspace: () => evidence.retract(selected),
    escape: () => explorer.select(null),
  }[key];
}
