"""Hugin's NET language. Tables list the parents slowest, in order, and the child fastest.

A node's name must be an identifier, so any other is kept in an attribute of our own.
"""

import itertools
import math
import re
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from lark import Token

from tacita.arrays import Floats
from tacita.formats import export
from tacita.formats.draft import Definition, Family, Variable, assemble, refuse, unsupported
from tacita.formats.entries import check_count, child_last
from tacita.formats.grammar import Grammar, flattened, line_of
from tacita.formats.source import Fault, floats
from tacita.formats.words import listed, point, quoted, unquoted
from tacita.model import Gaussian, Network, Node

_RULES = r"""
start: [net] _item* | "class" NAME "{" (_item | attribute)* "}"
_item: node | potential | instance
net: "net" body
node: kind NAME body
!kind: ("discrete" | "continuous")? ("node" | "decision" | "utility" | "function")
instance: "instance" NAME LINKS ("{" attribute* "}" | ";")
potential: "potential" "(" names ["|" names] ")" body
names: NAME*
body: "{" attribute* "}"
attribute: NAME "=" VALUE ";"

NAME: /[^\s(){}|=:;"]++/
LINKS: /:[^{})]*+\)/
VALUE: /(?:<STRING>|[^{};"]++)++/
"""
_NORMAL = re.compile(r"normal\s*+\(([^(),]*+),([^(),]*+)\)")
_REAL_NAME = "tacita_name"


class _Block(NamedTuple):
    """A node, or the network's own attributes."""

    kind: str
    key: str
    line: int
    attributes: dict[str, Token]

    def text(self, attribute: str) -> str:
        return self.attributes.get(attribute, "").strip()

    def items(self, attribute: str) -> list[str]:
        return listed(self.text(attribute).removeprefix("(").removesuffix(")"))


class _Actions:
    def start(self, parts: list[Any]) -> Network:
        head = parts[0]
        name = unquoted(head.text("name")) if isinstance(head, _Block) else head and str(head)
        nodes = [part for part in parts[1:] if isinstance(part, _Block)]
        definitions = [part for part in parts if isinstance(part, Definition)]
        refuse([(n.key, n.kind, n.line) for n in nodes if n.kind not in ("discrete", "continuous")])
        return assemble(name, map(_variable, nodes), definitions)

    def net(self, parts: list[Any]) -> _Block:
        return _Block("net", "", 1, parts[0])

    def node(self, parts: list[Any]) -> _Block:
        kind, key, attributes = parts
        return _Block(kind, str(key), key.line, attributes)

    def kind(self, words: list[Token]) -> str:
        if words[-1] != "node":
            return f"a {words[-1]} node"
        return "continuous" if words[0] == "continuous" else "discrete"

    def instance(self, parts: list[Any]) -> _Block:
        return _Block("an instance of another class", str(parts[0]), parts[0].line, {})

    def potential(self, parts: list[Any]) -> Definition:
        children, parents, attributes = parts
        if len(children) != 1:
            line = line_of(children[0]) if children else 1
            raise Fault(line, "a potential needs exactly one node before the bar: (A | B C).")
        keys = [str(parent) for parent in parents or ()]
        return Definition(str(children[0]), keys, children[0].line, partial(_cpt, attributes))

    def names(self, parts: list[Token]) -> list[Token]:
        return parts

    attribute = names

    def body(self, attributes: list[list[Token]]) -> dict[str, Token]:
        return {str(key): value for key, value in attributes}


_GRAMMAR = Grammar("Hugin NET", _RULES, _Actions(), comments=r"%[^\n]*+")


def read(data: bytes) -> Network:
    net: Network = _GRAMMAR.parse(data)
    return net


def _variable(node: _Block) -> Variable:
    name, label = unquoted(node.text(_REAL_NAME)), unquoted(node.text("label"))
    return Variable(
        node.key,
        None if node.kind == "continuous" else _states(node),
        node.line,
        title=None if label == name else label,
        position=point(node.text("position")),
        name=name,
    )


def _states(node: _Block) -> list[str]:
    """The states' labels. Numbered, interval and boolean nodes leave theirs blank."""
    labels, values = node.items("states"), node.items("state_values")
    if node.text("subtype") == "interval":
        values = [f"{low} - {high}" for low, high in itertools.pairwise(values)]
    elif node.text("subtype") == "boolean":
        values = ["false", "true"]
    if not labels:
        return values
    if len(values) != len(labels):
        values = [str(number) for number in range(len(labels))]
    return [label if label.strip() else value for label, value in zip(labels, values, strict=True)]


def _cpt(attributes: dict[str, Token], family: Family) -> Gaussian | Floats | None:
    data = attributes.get("data")
    if data is None and "model_data" in attributes:
        raise unsupported(family.child.key, "a node given only by expressions", family.line)
    if family.child.states is None:
        return _gaussian(data, family)
    return None if data is None else child_last(flattened(data), line_of(data), family)


def _gaussian(data: Token | None, family: Family) -> Gaussian:
    """From normal(mean, variance) for each instantiation of the parents."""
    if data is None:
        return Gaussian(mean=np.full(family.shape[:-1], np.nan))
    line = line_of(data)
    pairs = _NORMAL.findall(data)
    check_count(len(pairs), family.shape[:-1], family, line)
    values = floats([word for pair in pairs for word in pair], line)
    mean, variance = values.reshape(-1, 2).T.reshape(2, *family.shape[:-1])
    if (variance <= 0).any():
        raise unsupported(family.child.key, "a continuous node without positive variance", line)
    return Gaussian(mean, np.sqrt(variance))


def write(net: Network) -> bytes:
    export.check(net, "Hugin NET", kept=(n.name for n in net if isinstance(n.cpt, Gaussian)))
    names = [node.name for node in net]
    keys = dict(zip(names, export.identifiers(names), strict=True))
    lines = ["net", "{", *([f"    name = {quoted(net.name)};"] if net.name else []), "}"]
    for node in net:
        lines += ["", f"{'continuous ' * node.is_continuous}node {keys[node.name]}", "{"]
        lines += (f"    {key} = {value};" for key, value in _attributes(node, keys).items())
        lines.append("}")
    for node in net:
        given = "".join(f"{keys[parent]} " for parent in node.parents)
        lines += ["", f"potential ( {keys[node.name]} {'| ' + given if given else ''})", "{"]
        lines += [f"    data = {_nested(_cells(node), node.family.parent_shape)};", "}"]
    return export.encoded(lines)


def _attributes(node: Node, keys: dict[str, str]) -> dict[str, str]:
    attributes = {}
    if not node.is_continuous:
        attributes["states"] = f"({' '.join(map(quoted, export.state_names(node)))})"
    if keys[node.name] != node.name:
        attributes["label"] = attributes[_REAL_NAME] = quoted(node.name)
    if node.title:
        attributes["label"] = quoted(node.title)
    if node.position is not None:
        x, y = node.position
        attributes["position"] = f"({x:.0f} {y:.0f})"
    return attributes


def _cells(node: Node) -> list[str]:
    """The node's distribution for each instantiation of its parents."""
    if not isinstance(node.cpt, Gaussian):
        return [f"({row})" for row in export.rows(node.cpt.table())]
    pairs = zip(node.cpt.mean.ravel().tolist(), node.cpt.sd.ravel().tolist(), strict=True)
    moments = [(mean, sd * sd) for mean, sd in pairs]
    if not all(1e-300 < variance < math.inf for _, variance in moments):
        raise export.cannot_hold(node, "has a variance beyond the range of a float", "Hugin NET")
    return [f"normal ({mean!r}, {variance!r})" for mean, variance in moments]


def _nested(cells: list[str], shape: tuple[int, ...]) -> str:
    """Cells in a pair of brackets for each parent."""
    for size in reversed(shape):
        groups = (cells[start : start + size] for start in range(0, len(cells), size))
        cells = ["(" + "\n        ".join(group) + ")" for group in groups]
    return cells[0]
