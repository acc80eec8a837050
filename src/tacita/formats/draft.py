"""What every text format declares, in any order, and how that becomes a network."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from tacita.arrays import Floats
from tacita.errors import ModelError, TooLarge, listing, unknown_variable
from tacita.formats.source import MAX_FILE_ENTRIES, Fault, excerpt
from tacita.model import CPT, Network

Position: TypeAlias = tuple[float, float]


@dataclass
class Variable:
    """A declared variable. A continuous one has no states.

    Args:
        key: What the rest of the file calls it.
        name: Its name in the network, if that is not the key.
    """

    key: str
    states: list[str] | None
    line: int
    title: str | None = None
    position: Position | None = None
    name: str | None = None

    @cached_property
    def codes(self) -> dict[str, int]:
        return {state: code for code, state in enumerate(self.states or ())}

    def code(self, state: str, line: int) -> int:
        if state not in self.codes:
            raise Fault(
                line,
                f"{excerpt(state)} is not a state of {self.key!r}. "
                f"Use one of {listing(self.codes)}.",
            )
        return self.codes[state]


@dataclass
class Family:
    """A variable's parents and then itself, as its table's axes.

    Args:
        spend: Counts more entries against the file's limit, and says whether they are within it.
    """

    variables: list[Variable]
    line: int
    spend: Callable[[int], bool]

    @property
    def child(self) -> Variable:
        return self.variables[-1]

    @property
    def parents(self) -> list[Variable]:
        return self.variables[:-1]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape of the full table, which counts against the file's limit."""
        shape = tuple(len(variable.codes) or 1 for variable in self.variables)
        if len(shape) > 60 or not self.spend(math.prod(shape)):
            raise Fault(
                self.line,
                f"the table of {self.child.key!r}, over {len(shape)} variables, takes the file "
                f"past the limit of {MAX_FILE_ENTRIES:,} entries, or 60 variables in a table. "
                "Give the node fewer parents.",
                TooLarge,
            )
        return shape


@dataclass
class Definition:
    """A variable's parents, and how to make its CPT once their states are known.

    A CPT of None is all unknown.
    """

    key: str
    parents: Sequence[str]
    line: int
    cpt: Callable[[Family], CPT | Floats | None]


def assemble(
    name: str | None, variables: Iterable[Variable], definitions: Iterable[Definition]
) -> Network:
    """Check the declarations against each other, and add the nodes with parents first."""
    declared = _by_key(variables, "is declared")
    defined = _by_key(definitions, "is given a table")
    _check_complete(declared, defined)
    parents = {parent for definition in defined.values() for parent in definition.parents}
    inner = [v for v in declared.values() if v.states is None and v.key in parents]
    refuse([(v.key, "a continuous node with children", v.line) for v in inner])
    entries = 0

    def spend(more: int) -> bool:
        nonlocal entries
        entries += more
        return entries <= MAX_FILE_ENTRIES

    net = Network(name=name or None)
    for definition in _parents_first(declared, defined):
        members = [declared[key] for key in (*definition.parents, definition.key)]
        family = Family(members, definition.line, spend)
        child = family.child
        try:
            cpt = definition.cpt(family)
            net.add(
                child.name or child.key,
                child.states,
                [parent.name or parent.key for parent in family.parents],
                np.full(family.shape, np.nan) if cpt is None else cpt,
                title=child.title or None,
                position=child.position,
            )
        except ModelError as error:
            raise Fault(definition.line, str(error)) from None
        except TooLarge as error:
            raise Fault(definition.line, str(error), TooLarge) from None
    return net


def unsupported(key: str, kind: str, line: int) -> Fault:
    """The refusal of a node that a network cannot hold, since dropping it would change answers."""
    return Fault(
        line,
        f"{key!r} is {kind}, which tacita does not support. "
        "Remove it, or make it a discrete chance node, in the program that wrote the file.",
    )


def refuse(nodes: Sequence[tuple[str, str, int]]) -> None:
    """Refuse a file if it has unsupported nodes, each a key, a kind and a line. Name them all."""
    if nodes:
        fault = unsupported(*nodes[0])
        others = ", ".join(f"{key!r} ({kind})" for key, kind, _ in nodes[1:13])
        more = f" and {len(nodes) - 13} more" if len(nodes) > 13 else ""
        raise Fault(fault.line, f"{fault} The same goes for {others}{more}.") if others else fault


_Declaration = TypeVar("_Declaration", Variable, Definition)


def _by_key(declarations: Iterable[_Declaration], verb: str) -> dict[str, _Declaration]:
    found: dict[str, _Declaration] = {}
    for declaration in declarations:
        first = found.setdefault(declaration.key, declaration)
        if first is not declaration:
            raise Fault(
                declaration.line,
                f"{first.key!r} {verb} twice, first on line {first.line}. Remove one of the two.",
            )
    return found


def _check_complete(declared: dict[str, Variable], defined: dict[str, Definition]) -> None:
    for definition in defined.values():
        for key in (definition.key, *definition.parents):
            if key not in declared:
                raise Fault(definition.line, str(unknown_variable(key[:200], declared, "the file")))
    if not declared:
        raise Fault(1, "the file declares no variables. If it was cut off, copy it again.")
    for key, variable in declared.items():
        if variable.states is not None and not 0 < len(variable.codes) == len(variable.states):
            raise Fault(
                variable.line,
                f"{key!r} has the states [{listing(variable.states)}]. "
                "It needs at least one, and none listed twice.",
            )
        if key not in defined:
            raise Fault(
                variable.line,
                f"{key!r} is declared, but the file ends without its table. "
                "If the file was cut off, copy it again; otherwise add the table.",
            )


def _parents_first(keys: Iterable[str], defined: dict[str, Definition]) -> Iterator[Definition]:
    """The definitions in the order of `keys`, but for parents that must be moved forward."""
    done: set[str] = set()
    for key in keys:
        path = {} if key in done else {key: iter(defined[key].parents)}
        stack = list(path)
        while stack:
            parent = next((p for p in path[stack[-1]] if p not in done), None)
            if parent is None:
                finished = stack.pop()
                del path[finished]
                done.add(finished)
                yield defined[finished]
            elif parent in path:
                cycle = [parent, *reversed(stack[stack.index(parent) :])]
                shown = cycle if len(cycle) < 14 else [*cycle[:12], "...", parent]
                raise Fault(
                    defined[stack[-1]].line,
                    f"the parents form a cycle: {' -> '.join(shown)}. Remove one of its edges.",
                )
            else:
                path[parent] = iter(defined[parent].parents)
                stack.append(parent)
