// The bars of a node's states and tests, which both its card and the side panel show.
// Each function returns an element, and a function that shows an answer in it.

import { make, setText } from "./dom.js";

const share = (probability) => `${(100 * probability).toFixed(1)}%`;

function track(tickAt) {
  const bar = make("span.bar");
  const tick = make("span.tick");
  tick.style.marginLeft = share(tickAt);
  return [make("span.track", {}, bar, tick), bar];
}

/** A button for each state. Its tick marks the belief without any evidence. */
export function stateBars(node, evidence, tabIndex) {
  const rows = node.labels.map((label, state) => {
    const [gauge, bar] = track(node.prior[state]);
    const figure = make("span.figure");
    const onclick = () => evidence.toggle(node, state);
    const title = node.states[state];
    const name = make("span.name", {}, label);
    const button = make("button.state", { onclick, title, tabIndex }, name, gauge, figure);
    return { button, bar, figure };
  });
  const element = make("div.states", {}, ...rows.map((row) => row.button));
  element.style.setProperty("--label", `${node.labelWidth}px`);

  function show(answer) {
    const observed = evidence.findings.get(node)?.state;
    rows.forEach(({ button, bar, figure }, state) => {
      bar.style.width = share(answer.beliefs?.[node.place][state] ?? 0);
      setText(figure, answer.percents?.[node.place][state] ?? "–");
      const pressed = String(state === observed);
      if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
    });
  }
  return [element, show];
}

/** Each test's belief, with a tick at its threshold. Beyond `room` tests, only a count. */
export function testBars(node, room = Infinity) {
  const element = make("div.tests");

  function show(answer) {
    const tests = answer.tests?.[node.place];
    if (!tests) return element.replaceChildren();
    const listed = node.tests <= room ? tests.listed : [];
    element.replaceChildren(...listed.map(testRow));
    if (listed.length < node.tests) {
      element.append(make("span.faint", {}, `${tests.above} of ${node.tests} tests take above`));
    }
  }
  return [element, show];
}

function testRow({ question, comparison, branch, belief, threshold }) {
  const [gauge, bar] = track(threshold);
  bar.style.width = share(belief);
  return make(
    `div.test.${branch}`,
    { title: question },
    make("div", {}, make("span.cut", {}, question), make("span.branch", {}, branch)),
    make("div", {}, gauge, make("span.figure", {}, comparison)),
  );
}
