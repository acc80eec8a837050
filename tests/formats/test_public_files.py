"""Files that other programs wrote, against marginals computed by a separate reader."""

import csv
import json

import numpy as np
import opt_einsum
import pytest

from tacita import formats
from tacita.errors import FormatError
from tests.formats.networks import assert_same_tables


def _files(data_folder, ordinary):
    with (data_folder / "models" / "SOURCES.tsv").open() as sources:
        rows = list(csv.DictReader(sources, delimiter="\t"))
    kept = [row for row in rows if row["kind"] != "evidence"]
    return [row["file"] for row in kept if (row["kind"] == "ordinary") == ordinary]


def _prior(net, name):
    ancestors = {name}
    for node in reversed(list(net)):
        if node.name in ancestors:
            ancestors.update(node.parents)
    factors = [(net[n].cpt.table(), [*net[n].parents, n]) for n in sorted(ancestors)]
    operands = [part for factor in factors for part in factor]
    return opt_einsum.contract(*operands, [name], optimize="greedy")


def test_ordinary_files_give_the_known_marginals(data_folder):
    known = json.loads((data_folder / "models" / "prior_marginals.json").read_text())
    files = _files(data_folder, ordinary=True)
    assert len(files) == 41
    for file in files:
        net = formats.read(data_folder / "models" / file)
        assert {node.name for node in net} == known[file].keys(), file
        for node in net:
            expected = known[file][node.name]
            assert list(node.states) == expected["states"], file
            # Rows with seven digits miss 1 slightly, and only we normalise them.
            np.testing.assert_allclose(_prior(net, node.name), expected["p"], rtol=0, atol=2e-7)


def test_other_files_are_refused_with_their_cause(data_folder):
    causes = {
        "bif/aGrUM__carpo.bif": "'N117' is declared, but .* without its table",
        "dne/RNetica__CostOfTesting.dne": "'Test' is a decision node.*'Benefit'",
        "dne/RNetica__EMTask1a.dne": "'X_Skill2_2' is a disconnected node",
        "dsc/LAGT_data__BN15a-B1_2.dsc": "'vars' gives its row .* twice",
        "net/aGrUM__test1.net": "'C4'.* sums to 100",
        "net/toolbox__IS.net": "'C' is a continuous node with children",
        "net/toolbox__huginNetworkFromAMIDST.net": "'C' is a continuous node with children",
        "uai/merlin__pedigree1.uai": "sums to 0",
        "xdsl/aGrUM__Pinball.xdsl": "'BusinessDecision' is a decision node",
        "xdsl/my_first_bn__tutorial4.xdsl": "'Invest' is a decision node",
        "xdsl/my_first_bn__tutorial6.xdsl": "'Rain' is a temporal node",
        "xdsl/my_first_bn__tutorial7.xdsl": "'tra' is a continuous node",
        "xmlbif/aGrUM__carpo.bifxml": "sums to 0",
        "xmlbif/aGrUM__mikailo.bifxml": "'re' is a decision node",
    }
    assert set(_files(data_folder, ordinary=False)) == {*causes, "net/toolbox__inference.net"}
    for file, cause in causes.items():
        with pytest.raises(FormatError, match=rf"{file}, line \d+: .*{cause}"):
            formats.read(data_folder / "models" / file)


def test_hugins_gaussian_leaves(data_folder):
    cpt = formats.read(data_folder / "models/net/toolbox__inference.net")["GaussianVar0"].cpt
    np.testing.assert_allclose([cpt.mean, cpt.sd**2], [[9.84575, -16.8341], [0.235409, 1.17688]])


def test_genies_noisy_or_equals_its_twin_table(data_folder):
    noisy, twin = (
        formats.read(data_folder / f"models/xdsl/BayesianLearning__CancerOR2{end}.xdsl")
        for end in ("", "_CPT")
    )
    assert_same_tables(noisy, twin, atol=1e-12)


def test_the_benchmark_networks_load(data_folder):
    nets = {path.name: formats.read(path) for path in (data_folder / "networks").glob("*.bif.gz")}
    assert len(nets) == 24
    assert all(net.unknown_entries == 0 for net in nets.values())
    assert repr(nets["munin.bif.gz"]).startswith("<Network: 1,041 nodes, 1,397 edges, 80,592 free")
