"""A finished drawing, and the files that it can become."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from tacita.errors import DataError, FormatError, needs_extra
from tacita.files import FilePath, as_path, replacing
from tacita.pictures.palette import PAPER

MOST_PIXELS = 40_000_000
"""A PNG that would be larger is scaled down to this."""


@dataclass(frozen=True)
class Picture:
    """A drawing. Notebooks show it inline.

    Attributes:
        svg: The whole document. Its labels are text, and its background is transparent.
        note: What was left out, if anything. The drawing says so too.
    """

    svg: str = field(repr=False)
    width: int
    height: int
    note: str | None = None

    def png(self, scale: float = 2.0) -> bytes:
        """The drawing on white, with `scale` pixels to each unit of `width` and `height`."""
        with needs_extra("plot"):
            import matplotlib
            import resvg_py

        if not 0.05 <= scale < math.inf:
            raise DataError(f"The scale is a number from 0.05 up, not {scale!r}.")
        # Matplotlib's own font stands in on machines that have none.
        return resvg_py.svg_to_bytes(
            self.svg,
            background=PAPER,
            zoom=min(scale, math.sqrt(MOST_PIXELS / (self.width * self.height))),
            font_dirs=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))],
            sans_serif_family="DejaVu Sans",
        )

    def save(self, path: FilePath, scale: float = 2.0) -> None:
        """Write SVG or PNG, by the suffix. `scale` is for PNG."""
        content = self.png(scale) if format_of(path) == "png" else self.svg.encode()
        with replacing(path) as draft:
            draft.write_bytes(content)

    def _repr_svg_(self) -> str:
        return self.svg


def format_of(path: FilePath) -> str:
    suffix = as_path(path).suffix.lower()
    if suffix not in (".svg", ".png"):
        raise FormatError(f"Cannot write a drawing to {path}. End the name with .svg or .png.")
    return suffix[1:]
