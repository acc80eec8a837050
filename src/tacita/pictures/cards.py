"""What a node's card says, and how large it is. Drawings and the explorer share both."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from tacita.analysis import Decision
from tacita.analysis.events import spelled
from tacita.inference.distribution import percents
from tacita.model import Gate, Node, TestingCPT
from tacita.model.testing import TIE
from tacita.pictures.canvas import FONT_SIZE
from tacita.pictures.layout import Pair
from tacita.pictures.text import label, text_width

MOST_STATES, MOST_TESTS = 12, 4
"""The most that a card has room for."""

PADDING, HEADER, ROW, TEST = 10, 28, 20, 34
NAME_SIZE, TEST_SIZE = 13, 11
BAR, FIGURE = 64, 50
STATE_LETTERS = 24


class Verdict(NamedTuple):
    """A test in words and numbers, such as "Pr(A=yes)", "60.0% ≥ 50.0%" and "above"."""

    question: str
    comparison: str
    branch: str
    belief: float
    threshold: float


def verdicts(decisions: Iterable[Decision]) -> dict[str, list[Verdict]]:
    """The tests of each testing node."""
    found: dict[str, list[Verdict]] = {}
    for test in decisions:
        belief, threshold = _percent(test.belief), _percent(test.threshold)
        comparison = f"{belief} {'≥' if test.branch == 'above' else '<'} {threshold}"
        is_unclear = belief == threshold or bool({belief[0], threshold[0]} & {"<", ">"})
        if is_unclear and 0 < abs(test.margin) < math.inf:
            comparison = "tied" if abs(test.margin) <= TIE else f"{test.margin:+.3g} log-odds"
        question = f"Pr({spelled(test.tested)})"
        verdict = Verdict(question, comparison, test.branch, test.belief, test.threshold)
        found.setdefault(test.node, []).append(verdict)
    return found


def _percent(p: float) -> str:
    p = round(p, 15)  # Normalising can leave a certain belief an ulp under 1.
    return percents([p, 1 - p], decimals=1)[0]


def caption(node: Node) -> str:
    return label(node.title or node.name)


def test_count(node: Node) -> int:
    return node.cpt.log_odds.size if isinstance(node.cpt, TestingCPT) else 0


def state_width(node: Node) -> float:
    """The room for the labels of a node's states."""
    labels = (label(state, STATE_LETTERS) for state in node.states)
    return max((text_width(text, FONT_SIZE) for text in labels), default=0) + 8


def name_size(node: Node) -> Pair:
    """The size of a box that holds only the name."""
    return max(text_width(caption(node), NAME_SIZE, bold=True) + 2 * PADDING, 44), HEADER + 4


def card_size(node: Node) -> Pair:
    """The size of a card with its states and tests. It does not depend on the evidence."""
    width = max(name_size(node)[0], 2 * PADDING + state_width(node) + BAR + FIGURE)
    height: float = HEADER + ROW * min(max(node.size, 1), MOST_STATES) + PADDING
    if tests := test_count(node):
        question = text_width(label(_longest_question(node)), TEST_SIZE)
        width = max(width, 190, question + FIGURE + 2 * PADDING)
        height += PADDING / 2 + (TEST * tests if tests <= MOST_TESTS else ROW)
    return width, height


def _longest_question(node: Node) -> str:
    choices = zip(node.parents, node.family.parent_states, strict=True)
    tested = node.cpt.tested(node.family) if isinstance(node.cpt, Gate) else node.parents
    longest = {name: max(map(str, states), key=len) for name, states in choices if name in tested}
    return f"Pr({spelled(longest)})"
