"""What the peers have in common: every node is discrete, and its CPT is one known table."""

from tacita.arrays import Floats
from tacita.errors import ModelError, TooLarge
from tacita.model import Node


def table_for(peer: str, node: Node) -> Floats:
    """A node's CPT spelled out, with axes (*parents, states)."""
    if node.is_testing:
        fault = "is a testing node"
        remedy = "Convert tacita.select(net, evidence), the network that some evidence selects."
    elif node.is_continuous:
        fault, remedy = "is continuous", "Give it states and a table, or leave it out."
    elif not node.cpt.is_known:
        fault, remedy = "has unknown entries", "Give them values, or learn them with tacita.fit."
    else:
        try:
            return node.cpt.table()
        except TooLarge as error:
            raise TooLarge(f"Node {node.name!r} must be a table in {peer}, but {error}") from None
    raise ModelError(f"Node {node.name!r} {fault}, which {peer} cannot hold. {remedy}")
