"""XMLBIF, in both generations.

A table in a DEFINITION (version 0.3) lists the child's states fastest, and one in the older
PROBABILITY lists them slowest.
"""

from functools import partial

from tacita.arrays import Floats
from tacita.formats import export, markup
from tacita.formats.draft import Definition, Family, Variable, assemble, refuse
from tacita.formats.entries import Row, by_rows, child_first, child_last
from tacita.formats.markup import Element, tagged
from tacita.formats.properties import properties, set_property
from tacita.formats.words import listed
from tacita.model import Network

_CHANCE = ("", "nature", "chance", "discrete")


def read(data: bytes) -> Network:
    network = markup.parse(data, "bif", "XMLBIF").one("network")
    elements = network.all("variable")
    refuse(
        [
            (element.one("name").text, f"a {kind[:20]} node", element.line)
            for element in elements
            for kind in (element.attributes.get("type", ""), element.optional("type").text)
            if kind.lower() not in _CHANCE
        ]
    )
    variables = [_variable(element) for element in elements]
    definitions = [_definition(element) for element in network.all("definition", "probability")]
    return assemble(network.optional("name").text, variables, definitions)


def _variable(element: Element) -> Variable:
    states = [state.text for state in element.all("outcome", "value")]
    variable = Variable(element.one("name").text, states, element.line)
    for note in element.all("property"):
        set_property(variable, note.text)
    return variable


def _definition(element: Element) -> Definition:
    parents = [parent.text for parent in element.all("given")]
    return Definition(element.one("for").text, parents, element.line, partial(_table, element))


def _table(element: Element, family: Family) -> Floats | None:
    in_order = child_last if element.tag == "definition" else child_first
    whole = element.optional("table")
    rows = [
        Row(
            [state.text for state in row.all("value")] if row.tag == "entry" else None,
            listed(row.one("table").text),
            row.line,
        )
        for row in element.all("entry", "default")
    ]
    table = in_order(listed(whole.text), whole.line, family) if whole.text else None
    return by_rows(rows, family, table)


def write(net: Network) -> bytes:
    """Version 0.3."""
    export.check(net, "XMLBIF")
    markup.check_names(net)
    lines = [markup.DECLARATION, '<BIF VERSION="0.3">', "<NETWORK>"]
    lines.append(tagged("NAME", markup.network_name(net)))
    for node in net:
        lines += ['<VARIABLE TYPE="nature">', "  " + tagged("NAME", node.name)]
        lines += ("  " + tagged("OUTCOME", state) for state in export.state_names(node))
        lines += ("  " + tagged("PROPERTY", text) for text in properties(node))
        lines.append("</VARIABLE>")
    for node in net:
        lines += ["<DEFINITION>", "  " + tagged("FOR", node.name)]
        lines += ("  " + tagged("GIVEN", parent) for parent in node.parents)
        lines += [f"  <TABLE>{' '.join(export.rows(node.cpt.table()))}</TABLE>", "</DEFINITION>"]
    return export.encoded([*lines, "</NETWORK>", "</BIF>"])
