"""XML, parsed safely into elements that know their line, and written with names intact."""

import re
from dataclasses import dataclass, field
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from tacita.errors import TooLarge
from tacita.formats import export
from tacita.formats.source import MAX_DEPTH, Fault, decode, too_deep
from tacita.model import Network

MAX_ELEMENTS = 2**21
"""The most elements in a document: enough for some 200,000 nodes."""

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'

# Editors save a file in another encoding and leave its declaration, so trust only a rare one.
_RARE_ENCODING = re.compile(
    rb"""<\?xml[^>]{0,99}encoding=["'](?!utf|us-ascii|iso-8859-1["']|windows-1252)([\w-]+)['"]""",
    re.IGNORECASE,
)
# Early XMLBIF opens with <?XML, which is not well-formed. Once decoded, no text needs it.
_DECLARATION = re.compile(r"\A\s*+<\?xml\s[^>]*+>", re.IGNORECASE)
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
    | {char: f"&#{ord(char)};" for char in "\t\n\r"}
)


@dataclass(slots=True)
class Element:
    """An element, with its tag and its attributes' names in lower case."""

    tag: str
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["Element"] = field(default_factory=list)
    chunks: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        text = "".join(self.chunks)
        return text if self.attributes.get("space") == "preserve" else text.strip()

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def optional(self, tag: str) -> "Element":
        """The child with this tag, or an empty one."""
        found = self.all(tag)
        if len(found) > 1:
            raise Fault(found[1].line, f"<{self.tag}> has a second <{tag}>. Remove one.")
        return found[0] if found else Element(tag, self.line)

    def one(self, tag: str) -> "Element":
        if not self.all(tag):
            raise Fault(self.line, f"<{self.tag}> has no <{tag}>. Add one.")
        return self.optional(tag)


class _Builder:
    def __init__(self) -> None:
        self.open = [Element("document", 1)]
        self.elements = 0
        self.parser = DefusedXMLParser(target=self)
        # A long default in a DTD would otherwise be copied into every element.
        self.parser.parser.specified_attributes = True

    @property
    def line(self) -> int:
        return int(self.parser.parser.CurrentLineNumber)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self.open) > MAX_DEPTH:
            raise too_deep(self.line)
        self.elements += 1
        if self.elements > MAX_ELEMENTS:
            raise Fault(self.line, f"the XML is past the limit of {MAX_ELEMENTS:,} tags.", TooLarge)
        named = {_local(name): value for name, value in attributes.items()}
        element = Element(_local(tag), self.line, named)
        self.open[-1].children.append(element)
        self.open.append(element)

    def data(self, text: str) -> None:
        self.open[-1].chunks.append(text)

    def end(self, tag: str) -> None:
        self.open.pop()


def _local(name: str) -> str:
    return name.rpartition("}")[2].lower()


def parse(data: bytes, root: str, format: str) -> Element:
    """The root element of a document, whose tag must be `root`."""
    declared = _RARE_ENCODING.match(data)
    text = decode(data, declared[1].decode() if declared else None)
    builder = _Builder()
    try:
        builder.parser.feed(_DECLARATION.sub(lambda match: "\n" * match[0].count("\n"), text))
        builder.parser.close()
    except DefusedXmlException:
        raise Fault(
            builder.line, "the XML declares an entity, which is not safe to expand. Remove it."
        ) from None
    except ParseError as error:
        raise Fault(
            error.position[0],
            f"the XML is not well-formed: {ErrorString(error.code)}. If the file was cut off, copy "
            "it again; otherwise close each tag, and write & and < in names as &amp; and &lt;.",
        ) from None
    element = builder.open[0].children[0]
    if element.tag != root:
        raise Fault(
            element.line,
            f"the root element is <{element.tag[:40]}>, but that of {format} is <{root}>. "
            "Give the file the suffix of its format.",
        )
    return element


def escaped(text: str) -> str:
    """Text as it must be written in an element or an attribute."""
    return text.translate(_ESCAPES)


def tagged(tag: str, text: str) -> str:
    """An element that holds text, marked if its outer spaces matter.

    >>> print(tagged("NAME", "a<b "))
    <NAME xml:space="preserve">a&lt;b </NAME>
    """
    keep = ' xml:space="preserve"' if text != text.strip() else ""
    return f"<{tag}{keep}>{escaped(text)}</{tag}>"


def check_names(net: Network) -> None:
    for node in net:
        if _FORBIDDEN.search("".join([node.name, node.title or "", *export.state_names(node)])):
            raise export.cannot_hold(node, "has a control character in a name", "XML")


def network_name(net: Network) -> str:
    return _FORBIDDEN.sub(" ", net.name or "unknown")
