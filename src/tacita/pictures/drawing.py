"""The one function that draws anything."""

from numbers import Integral

from tacita.errors import DataError
from tacita.inference import Circuit
from tacita.inference.arguments import Evidence, Target, joint
from tacita.model import Network, Node
from tacita.pictures.circuits import draw_circuit
from tacita.pictures.cpts import draw_cpt
from tacita.pictures.networks import draw_network
from tacita.pictures.picture import Picture


def draw(
    subject: Network | Node | Circuit,
    evidence: Evidence | None = None,
    *,
    target: Target | None = None,
    nodes: int | None = None,
    beliefs: bool | None = None,
    positions: bool = True,
) -> Picture:
    """Draw a network with its beliefs, a node's CPT as a table, or a small circuit.

    The other arguments are for networks. One of more than 80 nodes is cut to the 24 nearest to
    the target, or else to the evidence, with a note that says so. Its beliefs stay exact.

    Args:
        target: The variable, or variables, to ring and to centre on.
        nodes: How many nodes to draw.
        beliefs: Whether to draw bars, or names alone. By default, bars unless some of the
            network's parameters are unknown.
        positions: Whether to follow the nodes' own positions, when all of them have one.

    >>> from tacita.examples import sprinkler
    >>> "35.8%" in draw(sprinkler(), {"wet": "yes"}).svg
    True
    """
    if isinstance(subject, Network):
        if evidence is not None and not hasattr(evidence, "items"):
            raise DataError(
                f"Evidence maps variables to states, like {{'A': 'yes'}}, not {evidence!r}. "
                "To write a file, call .save(path) on the drawing."
            )
        if nodes is not None and (not isinstance(nodes, Integral) or nodes < 1):
            raise DataError(f"Draw at least one node, and a whole number of them, not {nodes!r}.")
        targets = () if target is None else joint(subject, target)
        beliefs = not subject.unknown_entries if beliefs is None else beliefs
        return draw_network(subject, evidence, targets, nodes, beliefs, positions)
    if not isinstance(subject, Node | Circuit):
        raise DataError(
            f"Cannot draw a {type(subject).__name__}. Pass a network, a compiled circuit, or a "
            "node such as net['A'] for its CPT."
        )
    if any(argument is not None for argument in (evidence, target, nodes, beliefs)):
        raise DataError("Evidence, target, nodes and beliefs apply only to drawing a network.")
    return draw_cpt(subject) if isinstance(subject, Node) else draw_circuit(subject)
