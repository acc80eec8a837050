"""Netica's DNET format. Tables list the parents slowest, in order, and the child fastest."""

import itertools
import math
import re
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from lark import Token

from tacita.arrays import Floats
from tacita.formats.draft import Definition, Family, Variable, assemble, refuse
from tacita.formats.entries import child_last, function_of, state_at
from tacita.formats.grammar import C_COMMENTS, Grammar, flattened, line_of
from tacita.formats.source import MAX_DEPTH, Fault, floats, is_number, too_deep, whole
from tacita.formats.words import STRING, point, unquoted
from tacita.model import Function, Network

_RULES = r"""
start: "bnet" NAME body ";"?
body: "{" (block | field | ";")* "}"
block: NAME NAME? body
field: NAME "=" (VALUE | body)* ";"

NAME: /[^\s(){}=;"]++/
VALUE: /(?:<STRING>|[^{};"]++)++/
"""
_ITEM = re.compile(rf'((?:{STRING}|[^,"]++)*+),')
_UNKNOWN = ("*", "@undef", "@imposs")
_MAX_UNNAMED_STATES = 10_000


@dataclass
class _Block:
    fields: dict[str, Token] = field(default_factory=dict)
    blocks: list["_Block"] = field(default_factory=list)
    depth: int = 1
    kind: str = ""
    key: str = ""
    line: int = 1

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def items(self, name: str) -> list[str]:
        """A list's items. An empty one keeps its place."""
        inside = self.text(name).removeprefix("(").removesuffix(")")
        return [unquoted(i.strip()) for i in _ITEM.findall(inside + ",")] if inside.strip() else []

    @property
    def is_discrete(self) -> bool:
        return self.text("discrete").upper() != "FALSE"


class _Actions:
    def start(self, parts: list[Any]) -> Network:
        name, net = parts
        nodes = [block for block in net.blocks if block.kind in ("node", "param")]
        parents = {parent for node in nodes for parent in node.items("parents")}
        # Netica keeps a drawing's captions and notes as constant nodes with no links.
        nodes = [node for node in nodes if node.text("kind") != "CONSTANT" or node.key in parents]
        refuse([(node.key, kind, node.line) for node in nodes if (kind := _unsupported(node))])
        definitions = (
            Definition(node.key, node.items("parents"), node.line, partial(_cpt, node))
            for node in nodes
        )
        return assemble(str(name), map(_variable, nodes), definitions)

    def body(self, parts: list[Any]) -> _Block:
        blocks = [part for part in parts if isinstance(part, _Block)]
        depth = 1 + max((block.depth for block in blocks), default=0)
        if depth > MAX_DEPTH:
            raise too_deep(blocks[0].line)
        return _Block(dict(part for part in parts if isinstance(part, tuple)), blocks, depth)

    def block(self, parts: list[Any]) -> _Block:
        block: _Block = parts[-1]
        block.kind, block.key, block.line = str(parts[0]), str(parts[-2]), parts[0].line
        return block

    def field(self, parts: list[Any]) -> tuple[str, Token] | None:
        """A field with a plain value. Those that hold blocks are only fonts and the like."""
        plain = len(parts) == 2 and isinstance(parts[1], Token)
        return (parts[0].lower(), parts[1]) if plain else None


_GRAMMAR = Grammar("Netica DNE", _RULES, _Actions(), C_COMMENTS)


def read(data: bytes) -> Network:
    net: Network = _GRAMMAR.parse(data)
    return net


def _unsupported(node: _Block) -> str | None:
    kind = node.text("kind").lower() or "nature"
    has_table = "probs" in node.fields or "functable" in node.fields
    if kind != "nature":
        return f"a {kind[:20]} node"
    if not node.is_discrete and len(node.items("levels")) < 2:
        return "a continuous node without intervals"
    if "equation" in node.fields and not has_table:
        return "a node given only by an equation"
    if re.search("[1-9]", node.text("delays")):
        return "a node with a time delay"
    return None


def _variable(node: _Block) -> Variable:
    centre = next((block.text("center") for block in node.blocks if block.kind == "visual"), "")
    return Variable(node.key, _states(node), node.line, unquoted(node.text("title")), point(centre))


def _states(node: _Block) -> list[str]:
    """The states' names or, failing those, their titles, their levels or their positions."""
    levels = node.items("levels")
    if not node.is_discrete:
        levels = [f"{low} to {high}" for low, high in itertools.pairwise(levels)]
    candidates = [node.items("states"), node.items("statetitles"), levels]
    count = next((len(names) for names in candidates if names), 0)
    if not count and "numstates" in node.fields:
        count = whole(node.text("numstates"), node.line, "the number of states")
        if count > _MAX_UNNAMED_STATES:
            raise Fault(node.line, f"{node.key!r} has {count:,} states without names. Name them.")
    for names in candidates:
        if len(set(names)) == count and all(name.strip() for name in names):
            return names
    return candidates[0] or [str(number) for number in range(count)]


def _cpt(node: _Block, family: Family) -> Function | Floats | None:
    probs, results = node.fields.get("probs"), node.fields.get("functable")
    if results is not None and (probs is None or node.text("chance") == "DETERMIN"):
        line = line_of(results)
        words = flattened(results)
        states = {word: _result(word, node, family, line) for word in dict.fromkeys(words)}
        return function_of([states[word] for word in words], line, family)
    return None if probs is None else _table(flattened(probs), line_of(probs), family)


def _table(words: list[str], line: int, family: Family) -> Floats:
    unknown = np.array([word in _UNKNOWN for word in words], dtype=bool)
    words = ["0" if word in _UNKNOWN else word for word in words]
    *parent_shape, size = family.shape
    if len(words) != math.prod(parent_shape) * (size - 1):
        table = child_last(words, line, family)
        return np.where(unknown.reshape(table.shape), np.nan, table)
    # Old files leave out the last state's column.
    given = np.where(unknown, np.nan, floats(words, line)).reshape(*parent_shape, size - 1)
    return np.concatenate([given, np.maximum(1 - given.sum(-1, keepdims=True), 0)], axis=-1)


def _result(word: str, node: _Block, family: Family, line: int) -> str:
    """The state that a function's result stands for: by name, as #position, or by its level."""
    if word.startswith("#"):
        return state_at(family.child, word[1:], line)
    if word in family.child.codes or not is_number(word):
        return word
    levels = [float(level) for level in node.items("levels") if _is_level(level)]
    if node.is_discrete:
        holds = [level == float(word) for level in levels]
    else:
        bounds = [sorted(pair) for pair in itertools.pairwise(levels)]
        holds = [low <= float(word) < high or low == high == float(word) for low, high in bounds]
        if not any(holds):  # The highest interval includes its upper end.
            holds = [high == float(word) for _, high in bounds]
    if len(holds) != len(family.child.codes) or not any(holds):
        return word
    return list(family.child.codes)[holds.index(True)]


def _is_level(word: str) -> bool:
    return is_number(word) or word.upper() in ("INFINITY", "-INFINITY")
