"""Learns a network's unknown entries and thresholds, and keeps the known ones bit for bit.

`fitting` checks the arguments and picks `likelihood` (EM) or `discriminative` training. Both
minimise an `objective.Objective` over the numbers of `unknowns.Unknowns`, which also serves any
other optimiser, and `search` keeps the best that they find.

Training reaches data only through `Rows`: it maps a picklable task over chunks, and asks for
samples, which are `Rows` of one chunk. Minibatches are drawn inside such a task, so only counts,
gradients and parameters come back. To train on data that lives elsewhere, pass `fit` a `Dataset`
whose `Rows` run `Columns.chunks` on each partition, and build samples with `Chunk.take` and
`Chunk.joined`.
"""

from tacita.learning.chunks import Chunk, Columns
from tacita.learning.fitting import fit
from tacita.learning.result import Fit, UnusedRowsWarning
from tacita.learning.rows import Dataset, Rows
from tacita.learning.starts import Starts
from tacita.learning.unknowns import Unknowns

__all__ = [
    "Chunk",
    "Columns",
    "Dataset",
    "Fit",
    "Rows",
    "Starts",
    "Unknowns",
    "UnusedRowsWarning",
    "fit",
]
