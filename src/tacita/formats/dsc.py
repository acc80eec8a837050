"""Microsoft's DSC format, as bnlearn and GeNIe write it. Rows are keyed by parent state indices."""

import re
from functools import partial
from typing import Any

from lark import Token

from tacita.arrays import Floats
from tacita.formats.draft import Definition, Family, Variable, assemble, unsupported
from tacita.formats.entries import Row, by_rows, state_at
from tacita.formats.grammar import C_COMMENTS, Grammar, line_of
from tacita.formats.source import Fault, excerpt
from tacita.formats.words import listed, point, unquoted
from tacita.model import Network

_RULES = r"""
start: "belief"? "network" [NAME] _ignored? (node | probability | "properties" _ignored)*
_ignored: "{" _field* "}"
_field: _KEY _VALUE ";"
node: "node" NAME "{" (field | ";")* "}"
field: KEY VALUE ";"
probability: "probability" "(" NAME ("|" (NAME ","?)*)? ")" "{" ROW? "}"

NAME: /<STRING>|[^\s(){}|,;"]++/
KEY: /\w++/
VALUE: /(?:<STRING>|\{(?:<STRING>|[^{}"]++)*+\}|[^{};"]++)++/
_KEY: /\w++/
_VALUE: VALUE
ROW: /(?:[^{};]*+;)++/
"""
_TYPE = re.compile(
    r"discrete\s*+\[\s*+(\d{1,9})\s*+\](?:\s*+(?:=|choice\s++of)\s*+[{\[](.*)[}\]])?", re.DOTALL
)


class _Actions:
    def start(self, parts: list[Any]) -> Network:
        name, *blocks = parts
        return assemble(
            name and unquoted(name),
            (block for block in blocks if isinstance(block, Variable)),
            (block for block in blocks if isinstance(block, Definition)),
        )

    def node(self, parts: list[Any]) -> Variable:
        key, *pairs = parts
        fields = dict(pairs)
        return Variable(
            unquoted(key),
            _states(unquoted(key), fields.get("type", ""), key.line),
            key.line,
            title=unquoted(fields.get("name", "")),
            position=point(fields.get("position", "")),
        )

    def field(self, parts: list[Token]) -> tuple[str, str]:
        return parts[0].lower(), parts[1].strip().lstrip(":=").strip()

    def probability(self, parts: list[Token]) -> Definition:
        child, *parents = (unquoted(part) for part in parts if part.type == "NAME")
        rows = parts[-1] if parts[-1].type == "ROW" else None
        return Definition(child, parents, line_of(parts[0]), partial(_table, rows))


_GRAMMAR = Grammar("DSC", _RULES, _Actions(), C_COMMENTS)


def read(data: bytes) -> Network:
    net: Network = _GRAMMAR.parse(data)
    return net


def _states(key: str, declared: str, line: int) -> list[str]:
    match = _TYPE.fullmatch(declared)
    if declared.startswith("continuous"):
        raise unsupported(key, "a continuous node", line)
    if not match or len(states := listed(match[2] or "")) != int(match[1]):
        raise Fault(
            line,
            f"{key!r} has the type {excerpt(declared)}. Declare the number of its states and "
            'then list them all, as in `type : discrete [ 2 ] = { "yes", "no" };`.',
        )
    return states


def _table(block: Token | None, family: Family) -> Floats | None:
    if block is None:
        return None
    line = line_of(block)
    rows = []
    for text in block.split(";")[:-1]:
        statement = text.lstrip()
        line += text.count("\n", 0, len(text) - len(statement))
        if statement:
            rows.append(_row(statement, line, family))
        line += statement.count("\n")
    return by_rows(rows, family)


def _row(statement: str, line: int, family: Family) -> Row:
    label, _, numbers = statement.replace("=", ":").rpartition(":")
    if label.strip() == "function":
        raise unsupported(family.child.key, f"a node of function {excerpt(numbers.strip())}", line)
    if label.strip() == "default":
        return Row(None, listed(numbers), line)
    states = listed(label.strip().removeprefix("(").removesuffix(")"))
    if len(states) == len(family.parents):
        pairs = zip(family.parents, states, strict=True)
        states = [state_at(parent, index, line) for parent, index in pairs]
    return Row(states, listed(numbers), line)
