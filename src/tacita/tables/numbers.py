"""Read text as numbers, whichever mark it has for decimals."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tacita.data import CellError, reading
from tacita.errors import DataError
from tacita.tables.arrow import Array, from_numpy, holds_any, scalar

_OTHER = {".": ",", ",": "."}
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_DECIMAL = re.compile(r"[+-]?[\d.,]*([.,])\d+([eE][+-]?\d+)?")


class NumberReader:
    """Reads 0,5 and 0.5 alike, and refuses to guess at 1,234.

    Args:
        samples: Columns of text whose other numbers may show the table's decimal mark.
        usual: The mark if they do not.
        stated: The mark that the user gave. The other one then groups thousands.

    >>> NumberReader([], usual=",", stated=None).number("1.234,5")
    1234.5
    """

    def __init__(self, samples: Iterable[Array], usual: str, stated: str | None) -> None:
        cells = (cell.strip() for column in samples for cell in column[:1000].to_pylist() if cell)
        shown = {_clear_mark(cell) for cell in cells} - {""}
        self._stated = stated is not None
        self._mark = stated or (min(shown) if len(shown) == 1 else usual)
        # With nothing else to go by, 1.234 is taken as it would be in any program.
        self._trusted = {self._mark} if shown or stated else {self._mark, "."}

    def column(self, text: Array, name: str) -> Array:
        text = text.cast(pa.string())
        if not holds_any(text, _OTHER[self._mark]):
            plain = pc.utf8_trim_whitespace(text)
            plain = plain if self._mark == "." else pc.replace_substring(plain, ",", ".")
            for gap in ("", "NA"):
                plain = pc.if_else(pc.equal(plain, scalar(gap)), scalar("nan"), plain)
            with suppress(pa.ArrowInvalid):
                return plain.cast(pa.float64())
        values = np.empty(len(text))
        for row, cell in enumerate(text.to_pylist()):
            try:
                values[row] = math.nan if cell is None else self.number(cell.strip())
            except DataError as error:
                raise CellError(name, row, str(error)) from None
        return from_numpy(values)

    def number(self, cell: str) -> float:
        if ambiguous := _AMBIGUOUS.fullmatch(cell):
            if ambiguous[1] in self._trusted:
                return float(cell.replace(",", "."))
            if not self._stated:
                raise DataError(
                    f"{cell!r} may have decimals or thousands. Pass --decimal point or "
                    "--decimal comma to say which mark the table uses for decimals."
                )
        if grouped := _GROUPED.fullmatch(cell):
            return float(cell.replace(grouped[1], "").replace(",", "."))
        with suppress(ValueError):
            return float(cell.replace(",", "."))
        return reading(cell)


def _clear_mark(cell: str) -> str:
    """The decimal mark that a number shows beyond doubt, or the empty string."""
    decimal = _DECIMAL.fullmatch(cell)
    if not decimal or _AMBIGUOUS.fullmatch(cell) or cell.count(decimal[1]) > 1:
        return ""
    return decimal[1]
