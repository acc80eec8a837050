"""Table files: CSV, TSV, Parquet and workbooks, read against a network's variables."""

from tacita.tables.matching import TableOptions
from tacita.tables.reading import Cases, Chunk, TableStream, open_table, read_table
from tacita.tables.scoring import Scoring
from tacita.tables.writing import check_table_name, writing_table

__all__ = [
    "Cases",
    "Chunk",
    "Scoring",
    "TableOptions",
    "TableStream",
    "check_table_name",
    "open_table",
    "read_table",
    "writing_table",
]
