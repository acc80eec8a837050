"""`fit`: checks what was asked, trains, and reports."""

import dataclasses
import warnings
from collections.abc import Iterable
from typing import Any

from tacita.data import Codes, variables_in
from tacita.errors import DataError, ModelError, listing
from tacita.inference.arguments import Evidence, Target, joint
from tacita.inference.batches import thread_count
from tacita.inference.circuit import batch_query
from tacita.learning import discriminative, likelihood, result
from tacita.learning.chunks import Columns
from tacita.learning.circuits import Exact
from tacita.learning.objective import Objective, Point
from tacita.learning.result import Fit, UnusedRowsWarning
from tacita.learning.rows import Rows, header_of, open_rows
from tacita.learning.search import Search, loss_bar
from tacita.learning.settings import Settings
from tacita.learning.survey import Survey, survey
from tacita.learning.training import Training
from tacita.learning.unknowns import Learn, Unknowns
from tacita.model import Network


def fit(
    net: Network,
    data: Any,
    target: Target | None = None,
    given: Evidence | None = None,
    learn: Learn = None,
    seed: int = 0,
    *,
    inputs: Iterable[str] | None = None,
    weights: Any = None,
    validation: Any = None,
    patience: int = 10,
    smoothing: float | None = None,
    restarts: int | None = None,
    steps: int | None = None,
    batch: int = 256,
    rate: float = 0.05,
    input_noise: float = 0.0,
    progress: bool = True,
    threads: int | None = None,
    memory: int | None = None,
) -> Fit:
    """Learn a network's unknown entries and thresholds from data. `net` is left unchanged.

    Ctrl-C ends training early, and returns the best network so far.

    Args:
        data: A data frame, a mapping of columns, or `Codes`. Cells may be missing or soft.
        target: The variable to predict, or several. Its column holds states, or a distribution
            for each row. Without one, the likelihood of all the columns is maximised.
        given: Evidence that is the same in every row.
        learn: Nodes whose known entries are relearned too, or "all".
        inputs: By default, the other columns that name variables. `Codes` hold the inputs and
            then the targets, or by default every variable not `given`, in the network's order.
        weights: How many times each row counts: a column's name, or a number for each row.
        validation: Rows like `data`. The network that does best on them is kept, and a start
            ends after `patience` checks without progress.
        smoothing: A count added to each unknown probability. By default 1 without a target,
            0.1 with one, and 0 with soft labels.
        restarts, steps: How many starts compete, and the most steps for each. By default they
            follow the size of the problem.
        batch, rate: Adam's rows a step and first rate, for networks with tests.
        input_noise: The share of input cells that each minibatch swaps between its rows, which
            keeps a large network from overfitting.
        progress: Whether a terminal shows a bar.
        threads, memory: As in `compile`. The result does not depend on the threads.

    >>> net = Network()
    >>> _ = net.add("rain", ["no", "yes"])
    >>> _ = net.add("wet", ["no", "yes"], parents=["rain"], cpt=[[None, None], [0, 1]])
    >>> data = {"rain": ["no", "no", "no", "yes"], "wet": ["no", "no", "yes", "yes"]}
    >>> fit(net, data).network["wet"].cpt.table().round(3).tolist()
    [[0.6, 0.4], [0.0, 1.0]]
    """
    settings = Settings(seed, smoothing, restarts, steps, batch, rate, input_noise, patience)
    targets = () if target is None else tuple(dict.fromkeys(joint(net, target)))
    names = _column_names(net, header_of(data), targets, inputs, given or {})
    query = batch_query(net, [n for n in names if n not in targets], targets, given, memory)
    unknowns = Unknowns(net, learn)
    if not unknowns.layout.size:
        raise ModelError(
            "The network has no unknown entries, so there is nothing to learn. "
            "Name the nodes to relearn with `learn`, or pass learn='all'."
        )

    columns = Columns([net[name] for name in names], targets, weights)
    rows = open_rows(data, columns, thread_count(threads))
    seen = every = _survey(rows, "data", bool(targets))
    if validation is not None:
        columns = dataclasses.replace(
            columns, weights=weights if isinstance(weights, str) else None
        )
        held_out = open_rows(validation, columns, thread_count(threads))
        also_seen = _survey(held_out, "validation data", bool(targets))
        every += also_seen
    kinds = dict(zip(query.inputs, every.kinds, strict=True))
    effort = min(50 * seen.rows, 10**6) + 4096
    exact = Exact(dataclasses.replace(query, inputs=kinds, free=unknowns.free, rows=effort))
    if smoothing is None:
        smoothing = 0.0 if seen.soft_labels else 0.1 if targets else 1.0
    whole = Objective(exact, unknowns, rows, seen.rows, smoothing / seen.weight, float(not targets))
    checked = None if validation is None else whole.on(held_out, also_seen.rows)

    training = Training(whole, seen, settings)
    with loss_bar(progress) as show:
        search = Search(checked, patience, show)
        try:
            if unknowns.size:
                (discriminative if targets else likelihood).train(training, search)
            else:
                search.start(whole, whole.at(unknowns.base))
            point = _best(search, whole)
            unlearned = result.unreached(training, point)
            point = result.neutral(training, point, unlearned)
        except KeyboardInterrupt:
            if not search.runs:
                raise
            point, unlearned = _best(search, whole), None

    _account_for(seen, point, "data")
    held = None if checked is None else checked.at(point.vector)
    if held is not None:
        _account_for(also_seen, held, "validation data")
    return Fit(
        network=unknowns.network(point.vector),
        loss=point.plain,
        history=search.ranked[0].history,
        validation_loss=None if held is None else held.plain,
        validation_history=search.ranked[0].validation_history,
        rows=seen.rows - point.impossible,
        unlabelled_rows=seen.unlabelled,
        impossible_rows=point.impossible,
        unlearned={} if unlearned is None else result.by_node(training, unlearned),
        interrupted=unlearned is None,
    )


def _column_names(
    net: Network,
    header: Any,
    targets: tuple[str, ...],
    inputs: Iterable[str] | None,
    given: Evidence,
) -> list[str]:
    if sensors := [name for name in targets if net[name].is_continuous]:
        raise ModelError(f"{sensors[0]!r} is continuous. It can be an input, but not a target.")
    if both := [name for name in targets if name in given]:
        raise DataError(f"{listing(both)} cannot be both a target and `given`. Leave one out.")
    present = (
        [node.name for node in net] if isinstance(header, Codes) else variables_in(header, net)
    )
    if absent := [name for name in targets if name not in present]:
        raise DataError(f"The data has no column for the target {absent[0]!r}. Add its labels.")
    if inputs is None:
        names = [name for name in present if name not in given]
    else:
        names = [inputs] if isinstance(inputs, str) else list(inputs)
        if both := [name for name in targets if name in names]:
            raise DataError(f"{listing(both)} cannot be both a target and an input. Leave one out.")
        names += targets
    if not names:
        raise DataError(
            "No column of the data names a variable, so there is nothing to learn from. "
            f"The variables are {listing(node.name for node in net)}."
        )
    return names


def _survey(rows: Rows, what: str, has_labels: bool) -> Survey:
    parts = list(rows.map(survey))
    if any(part.rows and (has_labels or part.seen.any()) for part in parts):
        return sum(parts[1:], parts[0])
    lack = "lacks a label" if has_labels else "is empty"
    cause = f"every row {lack} or has weight 0" if parts else "it has none"
    raise DataError(f"There are no usable rows in the {what}: {cause}.")


def _best(search: Search, whole: Objective) -> Point:
    run = search.ranked[0]
    return run.best if run.objective is whole else whole.at(run.best.vector)


def _account_for(seen: Survey, point: Point, what: str) -> None:
    """Tell of the rows that could not be used."""
    if point.impossible == seen.rows:
        raise DataError(
            f"There are no usable rows in the {what}: the known entries make every one impossible. "
            "Check the zeros in the CPTs, or relearn them with `learn`."
        )
    causes = {"have no label": seen.unlabelled, "have probability zero": point.impossible}
    if told := [f"{count:,} {cause}" for cause, count in causes.items() if count]:
        message = f"Of {seen.rows + seen.unlabelled:,} rows in the {what}, {' and '.join(told)}."
        warnings.warn(f"{message} They were not used.", UnusedRowsWarning, stacklevel=3)
