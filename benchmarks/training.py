"""A training step beside jitted JAX, and an iteration of EM beside pyAgrum."""

import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pyagrum

import tacita
from benchmarks import workloads
from benchmarks.peers import EinsumChain, pyagrum_network
from benchmarks.timing import seconds
from tacita.compiler import Query
from tacita.learning import Columns, Starts, Unknowns, likelihood
from tacita.learning.circuits import Exact, sampled_slopes
from tacita.learning.descent import Descent, Schedule
from tacita.learning.objective import Objective
from tacita.learning.rows import open_rows
from tacita.learning.settings import Settings
from tacita.learning.survey import survey
from tacita.learning.training import Training


def training_step(work: workloads.Workload, batch: int) -> dict[str, float]:
    """Seconds for a step on every table, with softmax rows and a cross-entropy loss.

    Ours is all of a step of `fit`: it draws a minibatch, differentiates and runs Adam. JAX only
    takes `value_and_grad` of a minibatch that is already there, in the better of its two layouts.
    """
    net, target, rng = work.net, work.net[work.target], np.random.default_rng(0)
    chain = EinsumChain(net, work.inputs, work.target)
    unknowns = Unknowns(net, [node.name for node in chain.nodes])
    starts = Starts(unknowns)
    vector = starts.random(rng)
    codes = np.column_stack([work.codes, rng.integers(target.size, size=len(work.codes))])
    columns = Columns([*(net[name] for name in work.inputs), target], (target.name,))

    inputs = dict.fromkeys(work.inputs, "optional")
    query = Query(net, inputs, outputs=((target.name,),), free=unknowns.free, rows=10**6)
    exact = Exact(query)
    descent = Descent(sampled_slopes(query), exact.tests, unknowns, starts.gains, batch)
    chunk, state = columns.chunks(tacita.Codes(codes))[0](), descent.begin(unknowns.numbers(vector))
    steps = int(np.clip(2e9 / descent.effort, 8, 1000))
    course = Schedule(steps, (0.01, 0.01), (1, 1))
    ours = seconds(lambda: descent(chunk, state, course, steps, 0)) / steps

    rows = open_rows(tacita.Codes(codes[:batch]), columns, threads=1)
    objective = Objective(exact, unknowns, rows, batch, prior=0.0, generative=0.0)
    point = objective.at(vector, slopes=True)
    slopes = np.zeros(len(vector))
    slopes[unknowns.links.places] = objective.gradient(point)
    places = [unknowns.layout.blocks[node.cpt, "values"].place for node in chain.nodes]
    shapes = [node.family.shape for node in chain.nodes]
    logits = [jnp.log(vector[at].reshape(shape)) for at, shape in zip(places, shapes, strict=True)]
    there, theirs = jnp.asarray(codes[:batch]), []
    for rows_first in (False, True):
        step = _jax_step(chain, rows_first)
        loss, gradients = step(logits, there)
        np.testing.assert_allclose(point.loss, loss, rtol=1e-9)
        for place, gradient in zip(places, gradients, strict=True):
            np.testing.assert_allclose(slopes[place], gradient.ravel(), atol=1e-10)
        theirs.append(seconds(lambda step=step: jax.block_until_ready(step(logits, there))))
    return {"tacita": ours, "JAX": min(theirs)}


def _jax_step(chain: EinsumChain, rows_first: bool):
    def loss(logits, codes):
        likelihoods = []
        for i, size in enumerate(chain.sizes):
            matches = (codes[:, i, None] == jnp.arange(size)) | (codes[:, i, None] < 0)
            likelihoods.append(matches * 1.0 if rows_first else matches.T * 1.0)
        tables = [jax.nn.softmax(table) for table in logits]
        weights = chain.weights(jnp.einsum, tables, likelihoods, rows_first)
        chosen = jnp.take_along_axis(weights, codes[:, -1:], axis=1)[:, 0]
        return -jnp.log(chosen / weights.sum(1)).mean()

    return jax.jit(jax.value_and_grad(loss))


def em_iteration(
    folder: Path, name: str = "alarm", rows: int = 1000, seed: int = 0
) -> dict[str, float]:
    """Seconds for one iteration from the same start, with a fifth of the cells missing."""
    true, rng = tacita.read(folder / "networks" / f"{name}.bif.gz"), np.random.default_rng(seed)
    codes = np.column_stack(list(workloads.sample_codes(true, rows, rng).values()))
    codes[rng.random(codes.shape) < workloads.GAPS] = -1
    unknowns = Unknowns(true, "all")
    vector = Starts(unknowns).random(rng)

    query = Query(true, {node.name: "optional" for node in true}, free=unknowns.free, rows=10**6)
    table = open_rows(tacita.Codes(codes), Columns(list(true)), threads=1)
    objective = Objective(Exact(query), unknowns, table, rows, prior=1 / rows, generative=1.0)
    first, *rest = table.map(survey)
    training = Training(objective, sum(rest, first), Settings())

    def iterate():
        return likelihood.maximised(training, objective, objective.at(vector, slopes=True))

    start, ours = pyagrum_network(unknowns.network(vector)), unknowns.network(iterate())
    cells = {n.name: np.array([*n.states, "?"])[codes[:, i]] for i, n in enumerate(true)}
    with tempfile.TemporaryDirectory() as scratch:
        pd.DataFrame(cells).to_csv(path := f"{scratch}/rows.csv", index=False)
        learner = pyagrum.BNLearner(path, start, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(1)
    learner.useEMWithDiffCriterion(1e-12, 0.0)
    learner.EMsetMaxIter(1)
    learned = []
    theirs = seconds(lambda: learned.append(learner.learnParameters(start)), warm=False)
    for node in ours:
        table = learned[0].cpt(node.name).reorganize([node.name, *reversed(node.parents)])
        np.testing.assert_allclose(node.cpt, table.toarray(), atol=1e-8)
    return {"tacita": seconds(iterate), "pyAgrum": theirs / learner.EMnbrIterations()}


def ratios(folder: Path, name: str, seed: int) -> dict[str, float]:
    work = workloads.draw(folder, name, seed)
    found = {batch: training_step(work, batch) for batch in (32, 4096)}
    return {f"{batch:,} rows": times["JAX"] / times["tacita"] for batch, times in found.items()}
