"""A network as cards: a bar for each state, evidence in amber, and testing nodes shaded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tacita.analysis import decisions
from tacita.compiler import Finding
from tacita.inference.arguments import Evidence, findings
from tacita.inference.distribution import percents
from tacita.inference.single import answer_found
from tacita.model import Network, Node
from tacita.pictures import cards, palette
from tacita.pictures.canvas import Canvas
from tacita.pictures.cards import FIGURE, HEADER, PADDING, ROW, TEST, TEST_SIZE, Verdict
from tacita.pictures.excerpt import NEIGHBOURS, excerpt, fits
from tacita.pictures.picture import Picture
from tacita.pictures.text import label, number, text_width

LEGIBLE = 80
"""The most nodes that are drawn unless more are asked for."""

_RADIUS = 8


def draw_network(
    net: Network,
    evidence: Evidence | None,
    targets: Sequence[str],
    count: int | None,
    beliefs: bool,
    positions: bool,
) -> Picture:
    """See `tacita.draw`."""
    found = findings(net, evidence)
    if count is None:
        count = len(net) if fits(net, LEGIBLE) else NEIGHBOURS
    part = excerpt(net, targets or list(found), count)
    sizes = list(map(cards.card_size if beliefs else cards.name_size, part.nodes))
    layout = part.arrange(sizes, positions)
    if beliefs:
        outputs = tuple((node.name,) for node in part.nodes if node.states)
        posteriors, _ = answer_found(net, outputs, found, None)
        has_tests = any(node.is_testing for node in part.nodes)
        tests = cards.verdicts(decisions(net, evidence) if has_tests else ())

    canvas = Canvas()
    for route in layout.routes:
        canvas.arrow(route)
    for node, corner, size in zip(part.nodes, layout.corners, sizes, strict=True):
        kind = "node" + " testing" * node.is_testing + " evidence" * (node.name in found)
        card = _Card(canvas.group(*corner, kind, node.name), node, found.get(node.name), *size)
        card.frame(is_target=node.name in targets, has_body=beliefs)
        if beliefs and node.states:
            card.bars(posteriors[node.name,].ravel().tolist())
        elif beliefs:
            card.reading()
        if beliefs and node.is_testing:
            card.tests(tests[node.name])
        if part.hidden[node.name]:
            card.tag(f"{part.hidden[node.name]:,} more", card.height + 2, palette.FAINT)
    note = part.note
    if note is not None and (unseen := len(found.keys() - {node.name for node in part.nodes})):
        note += f" Findings on {unseen:,} of the others {'count too' if beliefs else 'are hidden'}."
    return canvas.finish(layout.width, layout.height, net.name or "Bayesian network", note)


@dataclass(frozen=True)
class _Card:
    canvas: Canvas
    node: Node
    finding: Finding | None
    width: float
    height: float

    def frame(self, is_target: bool, has_body: bool) -> None:
        canvas, width, height = self.canvas, self.width, self.height
        body, header, border = palette.PAPER, palette.HEADER, palette.RULE
        if is_target:
            header, border = palette.BELIEF_TINT, palette.BELIEF
        if self.node.is_testing:
            body, header, border = palette.TESTING_TINT, palette.TESTING_SHADE, palette.TESTING
        if self.finding is not None:
            border = palette.EVIDENCE
            header = header if self.node.is_testing else palette.EVIDENCE_TINT
        if is_target:
            canvas.box(-5, -5, width + 10, height + 10, border, rx=_RADIUS + 5, fill_opacity=0.3)
        canvas.box(0, 0, width, height, header, rx=_RADIUS)
        if has_body:
            canvas.box(0, HEADER, width, height - HEADER, body, rx=_RADIUS)
            canvas.box(0, HEADER, width, _RADIUS, body)
        canvas.box(0, 0, width, height, "none", rx=_RADIUS, stroke=border, stroke_width=1.5)
        name, size = cards.caption(self.node), cards.NAME_SIZE
        if has_body:
            canvas.text(PADDING, HEADER / 2 + 1, name, size=size, bold=True)
        else:
            canvas.text(width / 2, height / 2, name, "middle", size=size, bold=True)
        if self.finding is not None:
            self.tag(self._evidence(has_body), -2, palette.EVIDENCE_DARK)

    def _evidence(self, has_body: bool) -> str:
        if isinstance(self.finding, np.ndarray):
            ratio = " : ".join(f"{weight:.3g}" for weight in self.finding)
            return f"likelihood {ratio}" if has_body and len(ratio) <= 12 else "likelihood"
        if has_body:
            return "observed"
        found = self.finding
        return label(self.node.states[found] if isinstance(found, int) else found, 12)

    def tag(self, text: str, middle: float, colour: str) -> None:
        """A small label astride the top or bottom edge."""
        width = text_width(text, 10) + 10
        left = max(self.width - width + 6, (self.width - width) / 2)
        self.canvas.box(left, middle - 7, width, 14, colour, rx=7)
        self.canvas.text(left + width / 2, middle, text, "middle", size=10, fill=palette.PAPER)

    def bars(self, posterior: list[float]) -> None:
        """A bar for each state. If there are too many, the least probable share the last bar."""
        rows = [
            (label(s, cards.STATE_LETTERS), p)
            for s, p in zip(self.node.states, posterior, strict=True)
        ]
        left = PADDING + cards.state_width(self.node)
        if len(rows) > cards.MOST_STATES:
            order = np.argsort(np.negative(posterior), kind="stable")
            kept, rest = np.split(order, [cards.MOST_STATES - 1])
            others = f"+{len(rest):,}", min(sum(posterior[i] for i in rest), 1)
            rows = [*(rows[i] for i in sorted(kept)), others]
            left = max(left, PADDING + text_width(others[0], 12) + 8)
        colour = palette.BELIEF if self.finding is None else palette.EVIDENCE
        figures = percents([p for _, p in rows], decimals=1)
        for i, (state, p) in enumerate(rows):
            middle = HEADER + PADDING / 2 + ROW * (i + 0.5)
            self.canvas.text(PADDING, middle, state)
            self._bar(left, self.width - PADDING - FIGURE, middle, 11, p, colour)
            self.canvas.text(self.width - PADDING, middle, figures[i], "end")

    def reading(self) -> None:
        text = f"reads {number(self.finding)}" if isinstance(self.finding, float) else "continuous"
        self.canvas.text(PADDING, HEADER + (PADDING + ROW) / 2, text, fill=palette.FAINT)

    def tests(self, tests: list[Verdict]) -> None:
        """Each test's belief as a bar, with a tick at its threshold."""
        canvas, right = self.canvas, self.width - PADDING
        top = HEADER + ROW * min(self.node.size, cards.MOST_STATES) + PADDING
        canvas.line(PADDING, top, right, top, palette.TESTING_SHADE)
        if len(tests) > cards.MOST_TESTS:
            passed = sum(test.branch == "above" for test in tests)
            summary = f"{passed:,} of {len(tests):,} tests take above"
            canvas.text(PADDING, top + 12, summary, size=TEST_SIZE, fill=palette.TESTING)
            return
        for i, test in enumerate(tests):
            first, second = top + TEST * i + 12, top + TEST * i + 27
            colour = palette.TESTING if test.branch == "above" else palette.FAINT
            canvas.text(PADDING, first, label(test.question), size=TEST_SIZE)
            canvas.text(right, first, test.branch, "end", size=TEST_SIZE, fill=colour, bold=True)
            end = right - 100
            self._bar(PADDING, end, second, 6, test.belief, colour)
            tick = PADDING + test.threshold * (end - PADDING)
            canvas.line(tick, second - 6, tick, second + 6, palette.INK, 1.5)
            canvas.text(right, second, test.comparison, "end", size=TEST_SIZE, fill=palette.FAINT)

    def _bar(
        self, left: float, right: float, middle: float, height: float, share: float, colour: str
    ) -> None:
        track = palette.TESTING_SHADE if self.node.is_testing else palette.TRACK
        top = middle - height / 2
        self.canvas.box(left, top, right - left, height, track, rx=2, class_="track")
        self.canvas.box(left, top, share * (right - left), height, colour, rx=2, class_="bar")
