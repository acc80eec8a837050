"""Scoring and training on a Dask cluster.

Circuits and partitions are tasks in Dask's graph, never scattered data. So each is sent once,
and the scheduler can make it again when the worker that held it is lost.
"""

from tacita.errors import needs_extra

with needs_extra("dask"):
    from tacita.cluster.frames import LazyResult, score
    from tacita.cluster.tables import ClusterScoring, connect
    from tacita.cluster.training import FrameDataset, TableDataset

__all__ = ["ClusterScoring", "FrameDataset", "LazyResult", "TableDataset", "connect", "score"]
