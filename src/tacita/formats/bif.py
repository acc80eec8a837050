"""The Bayesian Interchange Format, in JavaBayes' dialect and in bnlearn's.

A `table` lists the child's states slowest. Rows are labelled by their parents' states.
"""

import itertools
import re
from collections.abc import Callable, Container
from functools import partial
from typing import Any

from lark import Token

from tacita.arrays import Floats
from tacita.formats import export
from tacita.formats.draft import Definition, Family, Variable, assemble, unsupported
from tacita.formats.entries import Row, by_rows, child_first
from tacita.formats.grammar import C_COMMENTS, Grammar, line_of
from tacita.formats.properties import properties, set_property
from tacita.formats.source import Fault, excerpt, whole
from tacita.formats.words import STRING, listed, quoted, unquoted
from tacita.model import Network

_RULES = r"""
start: (network | variable | probability)*
network: "network" [NAME] "{" PROPERTY* "}" ";"?
variable: "variable" NAME "{" (type | PROPERTY)* "}" ";"?
type: "type" KIND ["[" COUNT "]"] [LIST_OF_STATES] ";"?
probability: "probability" LIST_OF_VARIABLES "{" (TABLE | DEFAULT | ROW | PROPERTY)* "}" ";"?

NAME: /(?:<STRING>|[^{};"\n]++)++/
KIND: /(?!property\b)[a-zA-Z]++/
COUNT: /\d++/
LIST_OF_STATES: /\{(?:<STRING>|[^{};"]++)*+\}/
LIST_OF_VARIABLES: /\((?:<STRING>|[^{};"]++)*+/
TABLE: /table\b[^{};]*+;/
DEFAULT: /default\b[^{};]*+;/
ROW: /(?:\((?:<STRING>|[^{};"]++)*+;\s*+)++/
// Some files leave out a property's semicolon, so the next statement ends one too.
PROPERTY: /property\b(?:<STRING>?|[^;"\n]++|\n\s*+(?!property\b|type\b|table\b|default\b|[(}]))*+;?/
"""
_ONE_LINE_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_ROW = re.compile(rf'(\s*+)\(((?:{STRING}|[^;"]++)*+);')
_BAR = re.compile(rf'((?:{STRING}|[^|"]++)*+)\|?(.*)', re.DOTALL)
_BARE = re.compile(r"[\w.+-]+", re.ASCII)


class _Actions:
    def start(self, blocks: list[Any]) -> Network:
        variables = [block for block in blocks if isinstance(block, Variable)]
        keys = {variable.key for variable in variables}
        definitions = (_definition(keys, *block) for block in blocks if isinstance(block, list))
        name = next((block for block in blocks if isinstance(block, str)), None)
        return assemble(name, variables, definitions)

    def network(self, parts: list[Token | None]) -> str:
        return unquoted((parts[0] or "").strip())

    def variable(self, parts: list[Any]) -> Variable:
        name, *statements = parts
        variable = Variable(unquoted(name.strip()), [], name.line)
        for statement in statements:
            if isinstance(statement, Token):
                set_property(variable, statement.removeprefix("property").removesuffix(";"))
            else:
                variable.states = _states(variable, *statement)
        return variable

    def type(self, parts: list[Any]) -> list[Any]:
        return parts

    probability = type


_GRAMMAR = Grammar("BIF", _RULES, _Actions(), C_COMMENTS, _ONE_LINE_STRING)


def read(data: bytes) -> Network:
    net: Network = _GRAMMAR.parse(data)
    return net


def write(net: Network) -> bytes:
    """bnlearn's dialect, which most programs read, with quotes around names that need them."""
    export.check(net, "BIF")
    lines = [f"network {_word(net.name or 'unknown')} {{", "}"]
    states = {node.name: [_word(state) for state in export.state_names(node)] for node in net}
    for node in net:
        lines.append(f"variable {_word(node.name)} {{")
        lines.append(f"  type discrete [ {node.size} ] {{ {', '.join(states[node.name])} }};")
        lines += (f"  property {text};" for text in properties(node))
        lines.append("}")
    for node in net:
        rows = export.rows(node.cpt.table(), ", ")
        if node.parents:
            given = ", ".join(map(_word, node.parents))
            labels = map(", ".join, itertools.product(*(states[p] for p in node.parents)))
            lines.append(f"probability ( {_word(node.name)} | {given} ) {{")
            lines += (f"  ({label}) {row};" for label, row in zip(labels, rows, strict=True))
        else:
            lines += [f"probability ( {_word(node.name)} ) {{", f"  table {next(rows)};"]
        lines.append("}")
    return export.encoded(lines)


def _word(name: str) -> str:
    return name if _BARE.fullmatch(name) else quoted(name)


def _states(variable: Variable, kind: Token, count: Token | None, states: str | None) -> list[str]:
    if kind.lower() != "discrete":
        raise unsupported(variable.key, f"a variable of type {excerpt(str(kind))}", variable.line)
    text = (states or "")[1:-1]
    if count is None:
        return listed(text)
    size = whole(str(count), line_of(count), "the number of states")
    names = _names(text, lambda names: len(names) == size)
    if len(names) != size:
        raise Fault(
            line_of(count),
            f"{variable.key!r} declares {size} states, but lists {len(names)}. Correct the "
            "count, or put quotes around a state that holds a comma.",
        )
    return names


def _names(text: str, fit: Callable[[list[str]], bool]) -> list[str]:
    """A list's words or, if those do not fit, its pieces between commas, spaces and all."""
    words = listed(text)
    if fit(words):
        return words
    pieces = [unquoted(piece.strip()) for piece in text.split(",")]
    return pieces if fit(pieces) and all(pieces) else words


def _definition(keys: Container[str], header: Token, *statements: Token) -> Definition:
    inside = header.rstrip().removesuffix(")")[1:]
    sides = _BAR.findall(inside)[0]
    names = [name for side in sides for name in _names(side, lambda s: all(n in keys for n in s))]
    if not names or not header.rstrip().endswith(")"):
        raise Fault(line_of(header), f"expected (child | parents), but found {excerpt(header[:])}.")
    return Definition(names[0], names[1:], line_of(header), partial(_table, statements))


def _table(statements: tuple[Token, ...], family: Family) -> Floats | None:
    table = None
    rows = []
    for statement in statements:
        line = line_of(statement)
        if statement.type == "ROW":
            rows += _rows(statement, line, len(family.parents))
        elif statement.type == "DEFAULT":
            rows.append(Row(None, listed(statement[len("default") : -1]), line))
        elif statement.type == "TABLE":
            if table is not None:
                raise Fault(line, f"{family.child.key!r} has a second table. Remove one.")
            table = child_first(listed(statement[len("table") : -1]), line, family)
    return by_rows(rows, family, table)


def _rows(block: str, line: int, parents: int) -> list[Row]:
    def fit(names: list[str]) -> bool:
        return len(names) == parents

    rows = []
    for space, row in _ROW.findall(block):
        line += space.count("\n")
        # The last bracket closes the label, since bnlearn writes intervals such as [0_5) bare.
        label, _, numbers = row.rpartition(")")
        rows.append(Row(_names(label, fit), listed(numbers), line))
        line += row.count("\n")
    return rows
