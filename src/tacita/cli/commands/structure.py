from typing import Annotated

import typer

import tacita
from tacita.cli import options
from tacita.cli.output import say, say_json

commands = typer.Typer()

Variable = Annotated[str, typer.Argument(metavar="VARIABLE", help="A variable's name.")]
Variables = Annotated[
    list[str] | None, typer.Argument(metavar="[VARIABLE]...", help="By default, all variables.")
]


def _repeatable(meaning: str, *flags: str) -> object:
    return typer.Option(*flags, metavar="VARIABLE", help=f"{meaning} Repeatable.")


@commands.command()
def d_separated(
    model: options.Model,
    first: Annotated[list[str], _repeatable("A variable on one side.", "--from")],
    second: Annotated[list[str], _repeatable("A variable on the other side.", "--to")],
    given: Annotated[list[str] | None, _repeatable("An observed variable.", "--given")] = None,
    json: options.Json = False,
) -> None:
    """Say whether the graph makes two sets of variables independent."""
    from tacita.cli.evidence import variables

    net = tacita.read(model)
    first, second, given = (variables(net, names) for names in (first, second, given))
    is_separated = tacita.d_separated(net, first, second, given)
    if json:
        say_json({"from": first, "to": second, "given": given, "d_separated": is_separated})
        return
    verdict = "d-separated" if is_separated else "not d-separated"
    condition = f", given {', '.join(given)}" if given else ""
    say(f"{', '.join(first)} and {', '.join(second)} are {verdict}{condition}.")


@commands.command()
def markov_blanket(model: options.Model, name: Variable, json: options.Json = False) -> None:
    """List a variable's parents, children and children's other parents."""
    from tacita.cli.evidence import variable

    net = tacita.read(model)
    name = variable(net, name)
    blanket = sorted(tacita.markov_blanket(net, name))
    if json:
        say_json({"variable": name, "markov_blanket": blanket})
    elif blanket:
        say("\n".join(blanket))


@commands.command()
def independencies(
    model: options.Model, names: Variables = None, json: options.Json = False
) -> None:
    """List the local Markov independencies."""
    from tacita.cli.evidence import variables

    net = tacita.read(model)
    statements = tacita.independencies(net, variables(net, names) or None)
    if json:
        say_json({"independencies": [statement._asdict() for statement in statements]})
    elif statements:
        say("\n".join(map(str, statements)))


@commands.command()
def guarantees(
    model: options.Model,
    target: Annotated[list[str], _repeatable("A variable to ask about.", "--target", "-t")],
    inputs: Annotated[
        list[str] | None, _repeatable("An input that may have any evidence, or none.", "--input")
    ] = None,
    observed: Annotated[
        list[str] | None, _repeatable("An input that always has a state.", "--observed")
    ] = None,
    evidence: options.Evidence = None,
    evidence_file: options.EvidenceFile = None,
    learn: Annotated[
        list[str] | None, _repeatable("A node whose known entries may change too.", "--learn")
    ] = None,
    memory: options.Memory = None,
    json: options.Json = False,
) -> None:
    """Show what holds for a query whatever is learned.

    With no --input or --observed, every other variable is an input.
    """
    from tacita.cli.evidence import parse_evidence, variables
    from tacita.compiler import Kind

    net = tacita.read(model)
    kinds: dict[str, Kind] = dict.fromkeys(variables(net, inputs), "soft")
    kinds.update(dict.fromkeys(variables(net, observed), "observed"))
    given = parse_evidence(net, evidence, evidence_file)
    claims = tacita.guarantees(
        net,
        variables(net, target),
        kinds or None,
        given,
        learn=variables(net, learn),
        memory=memory,
    )
    if json:
        say_json({"evidence": given, **vars(claims)})
    else:
        say(claims)
