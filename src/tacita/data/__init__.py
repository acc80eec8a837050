"""Turn users' data into the arrays that the engine reads, one slice of rows at a time."""

from tacita.data.codes import Codes
from tacita.data.evidence import finding, reading
from tacita.data.named import column_names, open_source, splits, variables_in
from tacita.data.source import Batch, CellError, Source

__all__ = [
    "Batch",
    "CellError",
    "Codes",
    "Source",
    "column_names",
    "finding",
    "open_source",
    "reading",
    "splits",
    "variables_in",
]
