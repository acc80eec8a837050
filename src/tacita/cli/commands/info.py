from typing import TYPE_CHECKING, Any

import typer

import tacita
from tacita.cli.options import Json, Model
from tacita.cli.output import aligned, say, say_json

if TYPE_CHECKING:
    from tacita.model import Network, Node

commands = typer.Typer()

_SHOWN = 8


@commands.command()
def info(model: Model, json: Json = False) -> None:
    """Show a model's size and its variables."""
    net = tacita.read(model)
    counts = _counts(net)
    if json:
        variables = [_description(node) for node in net]
        say_json({"name": net.name, "scope": net.scope, **counts, "variables": variables})
        return
    summary = [(key.replace("_", " "), f"{count:,}") for key, count in counts.items() if count]
    if counts["testing_nodes"]:
        summary.append(("scope", net.scope))
    say(aligned([("model", model), *summary]))
    say()
    say(aligned([("variable", "CPT", "states", "parents"), *map(_row, net)]))


def _counts(net: "Network") -> dict[str, int]:
    return {
        "nodes": len(net),
        "edges": sum(len(node.parents) for node in net),
        "free_parameters": net.free_parameters,
        "testing_nodes": sum(node.is_testing for node in net),
        "thresholds": net.thresholds,
        "unknown_entries": net.unknown_entries,
    }


def _description(node: "Node") -> dict[str, Any]:
    return {
        "name": node.name,
        "title": node.title,
        "states": None if node.is_continuous else node.states,
        "parents": node.parents,
        "cpt": type(node.cpt).__name__,
    }


def _row(node: "Node") -> tuple[str, ...]:
    states = "(continuous)" if node.is_continuous else _first_few(node.states)
    return node.name, type(node.cpt).__name__, states, _first_few(node.parents)


def _first_few(names: tuple[object, ...]) -> str:
    rest = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(map(str, names[:_SHOWN])) + rest
