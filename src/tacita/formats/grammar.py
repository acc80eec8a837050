"""What the formats with braces share: a parser that drops comments and explains its errors.

Their grammars take a whole list or block of rows as one token, since a token for each number is
five times slower. Repeats are possessive, so no input makes a pattern backtrack.
"""

import re
from functools import cached_property
from typing import Any

import lark

from tacita.formats.source import Fault, decode, excerpt
from tacita.formats.words import STRING, listed

C_COMMENTS = r"//[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)"


class Grammar:
    """An LALR parser that is built on first use.

    Args:
        rules: A Lark grammar, in which <STRING> stands for the pattern of a quoted string.
        comments: The pattern of a comment.
        string: The pattern of a string, inside which no comment starts.
    """

    def __init__(
        self, format: str, rules: str, actions: object, comments: str, string: str = STRING
    ) -> None:
        self._format = format
        self._rules = rules.replace("<STRING>", string) + "\n%ignore /\\s+/"
        self._actions = actions
        self._string = string
        self._comment = re.compile(comments)
        self._string_or_comment = re.compile(f"{string}?|{comments}")

    @cached_property
    def _parser(self) -> lark.Lark:
        return lark.Lark(self._rules, parser="lalr", transformer=self._actions)

    def parse(self, data: bytes) -> Any:
        """The result of the start rule's action."""
        text = decode(data)
        if self._comment.search(text):
            text = self._string_or_comment.sub(_blank, text)
        try:
            return self._parser.parse(text)
        except lark.UnexpectedInput as error:
            raise self._fault(error, text) from None

    def _fault(self, error: lark.UnexpectedInput, text: str) -> Fault:
        rest = text[error.pos_in_stream :]
        at_end = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        if at_end or (error.pos_in_stream and "}" not in rest):
            return Fault(
                text.rstrip().count("\n") + 1,
                "the file ends in the middle of a declaration. If it was cut off, copy it again.",
            )
        if rest.startswith('"') and not re.match(self._string, rest):
            return Fault(
                error.line,
                "a quote opens here and never closes. Close it or, if the file was cut off, "
                "copy it again.",
            )
        names = getattr(error, "expected", None) or getattr(error, "allowed", ())
        expected = sorted({self._described(name) for name in names if not name.startswith("__I")})
        found = excerpt(rest[:100].partition("\n")[0])
        return Fault(
            error.line,
            f"expected {' or '.join(expected)}, but found {found}. Look there for a missing "
            f"semicolon, quote or bracket, and check that the file is {self._format}.",
        )

    def _described(self, terminal: str) -> str:
        if terminal in ("$END", "<END-OF-FILE>"):
            return "the end of the file"
        pattern = self._parser.get_terminal(terminal).pattern
        if pattern.type == "str":
            return repr(pattern.value)
        return "a " + terminal.strip("_").lower().replace("_", " ")


def _blank(match: re.Match[str]) -> str:
    """A string as it is; a comment as its line ends, so that lines keep their numbers."""
    return match[0] if match[0][0] == '"' else " " + "\n" * match[0].count("\n")


def line_of(token: lark.Token) -> int:
    return token.line or 1


def flattened(value: lark.Token) -> list[str]:
    """The words of a list, with its nested brackets dropped."""
    if value.count("(") != value.count(")"):
        raise Fault(line_of(value), "the brackets of this list do not match. Add the missing one.")
    return listed(value.replace("(", " ").replace(")", " "))
