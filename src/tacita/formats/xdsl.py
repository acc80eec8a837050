"""GeNIe's XDSL. Tables list the parents slowest, in order, and the child fastest.

The ids of nodes and states must be identifiers, so other names are kept in properties of our own.
"""

import math
import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from tacita.arrays import Floats
from tacita.formats import export, markup
from tacita.formats.draft import Definition, Family, Position, Variable, assemble, refuse
from tacita.formats.entries import check_count, child_last, function_of
from tacita.formats.markup import Element, escaped, tagged
from tacita.formats.source import Fault, floats, is_number, whole
from tacita.model import CPT, Network, Node, NoisyMax

_SUPPORTED = ("cpt", "deterministic", "noisymax")
_KINDS = {"equation": "a continuous node", "mau": "a utility node"}
_STATE_ID = re.compile(r"\w+", re.ASCII)
_HALF_BOX = (40, 20)
_AGRUM = re.compile(r"aGrUM (\d{1,9})\.(\d{1,9})\.(\d{1,9})")
_LAST_KNOWN_AGRUM = (3, 3, 1)

_MAX_SMALL_TABLE = 2**16
"""Up to here a noisy-max is written as a table, since pgmpy and pyAgrum read only tables."""


def read(data: bytes) -> Network:
    root = markup.parse(data, "smile", "XDSL")
    nodes = root.one("nodes").children
    refuse([(_id(node), kind, node.line) for node in nodes if (kind := _unsupported(node))])
    refuse([(_id(n), "a temporal node", n.line) for n in root.optional("dynamic").children])
    genie = root.optional("extensions").optional("genie")
    drawn = {node.attributes.get("id"): node for node in _drawn(genie)}
    variables = [_variable(node, drawn.get(_id(node), Element("node", 1))) for node in nodes]
    definitions = [
        Definition(_id(node), _parents(node, genie), node.line, partial(_cpt, node))
        for node in nodes
    ]
    return assemble(genie.attributes.get("name", root.attributes.get("id")), variables, definitions)


def _id(element: Element) -> str:
    if "id" not in element.attributes:
        raise Fault(element.line, f"<{element.tag[:40]}> has no id. Give it one.")
    return element.attributes["id"]


def _parents(node: Element, genie: Element) -> list[str]:
    """The parents, slowest first. pyAgrum, which signs its files, lists them fastest first."""
    parents = node.optional("parents").text.split()
    writer = _AGRUM.match(genie.attributes.get("app", ""))
    if not writer or len(parents) < 2:
        return parents
    if tuple(map(int, writer.groups())) > _LAST_KNOWN_AGRUM:
        raise Fault(
            node.line,
            f"the order of the table of {_id(node)!r} is in doubt: {writer[0]} wrote the file, "
            "and earlier versions reverse the parents. Save the network from pyAgrum as BIF.",
        )
    return parents[::-1]


def _unsupported(node: Element) -> str | None:
    if node.tag not in _SUPPORTED:
        return _KINDS.get(node.tag, f"a {node.tag[:20]} node")
    return "a temporal node" if "dynamic" in node.attributes else None


def _drawn(model: Element) -> Iterator[Element]:
    yield from model.all("node")
    for submodel in model.all("submodel"):
        yield from _drawn(submodel)


def _variable(node: Element, drawn: Element) -> Variable:
    notes = {note.attributes.get("id"): "".join(note.chunks) for note in node.all("property")}
    name, title = notes.get("tacita_name"), drawn.optional("name").text
    states = _state_ids(node)
    return Variable(
        _id(node),
        [notes.get(f"tacita_state_{number}", state) for number, state in enumerate(states)],
        node.line,
        title=None if title == name else title,
        position=_centre(drawn.optional("position").text.split()),
        name=name,
    )


def _state_ids(node: Element) -> list[str]:
    """The ids of the states. A state that is an interval may have none."""
    states = node.all("state")
    return [state.attributes.get("id") or f"State{i}" for i, state in enumerate(states)]


def _centre(box: list[str]) -> Position | None:
    if len(box) != 4 or not all(map(is_number, box)):
        return None
    left, top, right, bottom = map(float, box)
    return left / 2 + right / 2, top / 2 + bottom / 2


def _cpt(node: Element, family: Family) -> CPT | Floats:
    if node.tag == "cpt":
        table = node.one("probabilities")
        return child_last(table.text.split(), table.line, family)
    if node.tag == "noisymax":
        return _noisy_max(node, family)
    results = node.one("resultingstates")
    names = dict(zip(_state_ids(node), family.child.codes, strict=True))
    return function_of([names.get(i, i) for i in results.text.split()], results.line, family)


def _noisy_max(node: Element, family: Family) -> NoisyMax | Floats:
    """Each parent has a row for each state, in the order of `strengths`. The leak's comes last."""
    order, parameters = node.optional("strengths"), node.one("parameters")
    sizes = [len(parent.codes) for parent in family.parents]
    shape = (sum(sizes) + 1, len(family.child.codes))
    values = floats(parameters.text.split(), parameters.line)
    check_count(values.size, shape, family, parameters.line)
    *blocks, leak = np.split(values.reshape(shape), np.cumsum(sizes, dtype=int))
    if not blocks:
        return leak.ravel()
    codes = [whole(word, order.line, "the position of a state") for word in order.text.split()]
    *orders, extra = np.split(np.array(codes), np.cumsum(sizes))
    if extra.size or any(sorted(o) != list(range(n)) for o, n in zip(orders, sizes, strict=True)):
        raise Fault(
            order.line,
            f"the strengths of {family.child.key!r} do not match its parents. "
            "List the positions of each parent's states, from 0, once each.",
        )
    strengths = [block[np.argsort(o)] for block, o in zip(blocks, orders, strict=True)]
    return NoisyMax(strengths, leak[0], severe="first")


def write(net: Network) -> bytes:
    noisy = {node.name: lines for node in net if (lines := _as_noisy_max(node))}
    export.check(net, "XDSL", kept=noisy)
    markup.check_names(net)
    names = [node.name for node in net]
    ids = dict(zip(names, export.identifiers(names), strict=True))
    title = markup.network_name(net)
    lines = [markup.DECLARATION, f'<smile version="1.0" id="{export.identifiers([title])[0]}">']
    lines.append("  <nodes>")
    for node in net:
        tag = "noisymax" if node.name in noisy else "cpt"
        lines.append(f'    <{tag} id="{ids[node.name]}">')
        lines += ("      " + line for line in _content(node, ids, noisy.get(node.name)))
        lines.append(f"    </{tag}>")
    lines += ["  </nodes>", "  <extensions>"]
    lines.append(f'    <genie version="1.0" app="tacita" name="{escaped(title)}">')
    for node in net:
        lines.append(f'      <node id="{ids[node.name]}">')
        lines += ("        " + line for line in _drawing(node))
        lines.append("      </node>")
    return export.encoded([*lines, "    </genie>", "  </extensions>", "</smile>"])


def _as_noisy_max(node: Node) -> list[str] | None:
    """The elements of a large noisy-max, if it has the form that GeNIe requires.

    There the first state is the most severe, and each parent's last row has no effect.
    """
    cpt = node.cpt
    if not isinstance(cpt, NoisyMax) or cpt.severe != "first":
        return None
    blocks = cpt.by_parent(cpt.strengths)
    orders = [np.argsort(block[:, -1] == 1, kind="stable") for block in blocks]
    blocks = [block[order] for block, order in zip(blocks, orders, strict=True)]
    if math.prod(node.family.shape) <= _MAX_SMALL_TABLE or any(b[-1, -1] != 1 for b in blocks):
        return None
    return [
        tagged("strengths", " ".join(map(str, np.concatenate(orders)))),
        tagged("parameters", " ".join(export.rows(np.vstack([*blocks, cpt.leak])))),
    ]


def _content(node: Node, ids: dict[str, str], noisy: list[str] | None) -> Iterator[str]:
    states = export.state_names(node)
    state_ids = export.identifiers(states, _STATE_ID)
    yield from (f'<state id="{state}" />' for state in state_ids)
    if node.parents:
        yield tagged("parents", " ".join(ids[parent] for parent in node.parents))
    yield from noisy or [tagged("probabilities", " ".join(export.rows(node.cpt.table())))]
    if ids[node.name] != node.name:
        yield f'<property id="tacita_name">{escaped(node.name)}</property>'
    for number, state in enumerate(states):
        if state != state_ids[number]:
            yield f'<property id="tacita_state_{number}">{escaped(state)}</property>'


def _drawing(node: Node) -> Iterator[str]:
    yield tagged("name", node.title or node.name)
    if node.position is not None:
        # The box's corners must be whole, so its centre is kept to half a pixel.
        low = np.floor(np.subtract(node.position, _HALF_BOX))
        high = np.multiply(node.position, 2) - low
        yield '<interior color="e5f6f7" />'
        yield '<outline color="000080" />'
        yield '<font color="000000" name="Arial" size="8" />'
        yield tagged("position", " ".join(f"{corner:.0f}" for corner in (*low, *high)))
