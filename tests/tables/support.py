import numpy as np

from tacita.data import open_source
from tacita.tables import TableOptions, open_table, read_table


def evidence(path, net, **options):
    """By variable, the codes, likelihoods or readings that a circuit would see."""
    cases = read_table(path, net, TableOptions(**options))
    source = open_source(cases.data, [net[name] for name in cases.columns])
    batch = source.batch(0, source.rows)
    seen = {}
    for i, name in enumerate(cases.columns):
        values = batch.reals.get(i, batch.codes[i])
        values = values[:, 0] if net[name].is_continuous else values
        seen[name] = np.where(np.isnan(values), None, values).tolist()
    return seen


def typed(path, net, column):
    """A column as it would pass through."""
    with open_table(path, net) as table:
        return [cell for chunk in table for cell in chunk.rows[column].to_pylist()]
