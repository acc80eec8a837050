"""What the page asks about a network, as plain data. Nodes go by their positions in it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from tacita.analysis import conflict, decisions
from tacita.arrays import Floats
from tacita.compiler import Finding
from tacita.data import finding
from tacita.errors import DataError, ImpossibleEvidence, ModelError
from tacita.inference import marginals
from tacita.inference.distribution import percents
from tacita.model import Network, Node
from tacita.pictures import cards
from tacita.pictures.excerpt import MOST_NODES, NEIGHBOURS, excerpt, fits
from tacita.pictures.text import label

MOST_TESTS = 64
"""How many of one node's tests the page lists."""


class Views:
    """Answers for one network. Making it compiles the circuits, so that no click has to."""

    def __init__(self, net: Network, title: str) -> None:
        if not len(net):
            raise ModelError("The network has no nodes, so there is nothing to explore.")
        if net.unknown_entries:
            raise ModelError(
                f"The network has {net.unknown_entries:,} unknown entries, so it has no beliefs "
                "to explore. Learn them with `tacita fit`, or see its graph with `tacita draw`."
            )
        self.net, self._title = net.copy(), title
        self._place = {node.name: i for i, node in enumerate(net)}
        self._vacuous = {node.name: np.ones(node.size) for node in net if node.states}
        self._has_tests = any(node.is_testing for node in net)
        self._prior = self._answer({})["beliefs"]
        self.layout = lru_cache(64)(self._layout)
        self.layout(None)

    def network(self) -> dict[str, Any]:
        nodes = [
            {
                "name": node.name,
                "title": node.title,
                "caption": cards.caption(node),
                "states": list(map(str, node.states)),
                "labels": [label(state, cards.STATE_LETTERS) for state in node.states],
                "labelWidth": cards.state_width(node),
                "parents": [self._place[parent] for parent in node.parents],
                "tests": cards.test_count(node),
                "prior": prior,
            }
            for node, prior in zip(self.net, self._prior, strict=True)
        ]
        room = {"states": cards.MOST_STATES, "tests": cards.MOST_TESTS}
        can_narrow = len(nodes) > NEIGHBOURS
        return {"title": self._title, "nodes": nodes, "cardRoom": room, "canNarrow": can_narrow}

    def _layout(self, around: str | None) -> dict[str, Any]:
        """The whole network if it fits, or else the nodes nearest to one."""
        count = len(self.net) if around is None and fits(self.net, MOST_NODES) else NEIGHBOURS
        part = excerpt(self.net, [] if around is None else [self.net[around].name], count)
        sizes = list(map(cards.card_size, part.nodes))
        layout = part.arrange(sizes)
        places = [self._place[node.name] for node in part.nodes]
        boxes = [
            {"node": place, "box": [*corner, *size], "hidden": part.hidden[node.name]}
            for node, place, corner, size in zip(
                part.nodes, places, layout.corners, sizes, strict=True
            )
        ]
        edges = [
            {"ends": [places[tail], places[head]], **route._asdict()}
            for (tail, head), route in zip(part.edges, layout.routes, strict=True)
        ]
        return {
            "size": [layout.width, layout.height],
            "cards": boxes,
            "edges": edges,
            "note": part.note,
        }

    def beliefs(self, typed: Mapping[str, list[str]]) -> dict[str, Any]:
        """Beliefs and tests under evidence from a URL, or else the findings that conflict.

        One value is a state or a reading, and several are a likelihood. Findings that do not fit
        the network are left out and reported, since links outlive edits to a model.
        """
        found, rejected = {}, []
        for name, values in typed.items():
            try:
                value = finding(self.net[name], values if len(values) > 1 else values[0])
            except DataError as error:
                rejected.append(str(error))
                continue
            if value is not None:
                found[name] = value
        echo = [[self._place[name], _described(value)] for name, value in found.items()]
        try:
            answer = self._answer(found)
        except ImpossibleEvidence:
            culprits = conflict(self.net, self._as_likelihoods(found))
            answer = {"conflict": [self._place[name] for name in culprits]}
        return {"findings": echo, "rejected": rejected, **answer}

    def _answer(self, found: Mapping[str, Finding]) -> dict[str, Any]:
        # With a likelihood on every variable, each click has the same form, and so one circuit.
        evidence = self._vacuous | self._as_likelihoods(found)
        posteriors = marginals(self.net, evidence)
        beliefs: list[list[float]] = [
            np.asarray(posteriors[node.name]).tolist() if node.states else [] for node in self.net
        ]
        verdicts = cards.verdicts(decisions(self.net, evidence) if self._has_tests else ())
        tests = {
            self._place[name]: {
                "above": sum(test.branch == "above" for test in made),
                "listed": [test._asdict() for test in made[:MOST_TESTS]],
            }
            for name, made in verdicts.items()
        }
        return {
            "beliefs": beliefs,
            "percents": [percents(belief, decimals=1) for belief in beliefs],
            "tests": tests,
            "logEvidence": posteriors.log_evidence,
        }

    def _as_likelihoods(self, found: Mapping[str, Finding]) -> dict[str, Floats | float]:
        return {name: _as_likelihood(self.net[name], value) for name, value in found.items()}


def _as_likelihood(node: Node, value: Finding) -> Floats | float:
    return np.eye(1, node.size, value)[0] if isinstance(value, int) else value


def _described(value: Finding) -> dict[str, Any]:
    if isinstance(value, int):
        return {"state": value}
    return {"reading": value} if isinstance(value, float) else {"likelihood": value.tolist()}
