import gzip
import itertools
import subprocess
import sys
import warnings

import numpy as np
import pytest

from tacita import formats
from tacita.errors import FormatError
from tacita.model import Function, Gaussian, NoisyMax
from tests.formats import dialects
from tests.formats.networks import assert_same_tables, garden, read_text


@pytest.mark.parametrize("name", dialects.NAMED)
def test_each_dialect_gives_the_same_network(tmp_path, name):
    net = read_text(tmp_path, name, dialects.NAMED[name])
    assert_same_tables(net, garden(), atol=1e-15)
    assert [node.name for node in net] == ["rain", "hose", "grass"]
    if name not in ("bnlearn.bif", "old.xml"):
        assert (net["rain"].title, net["rain"].position) == ("Did it rain?", (10, 20))


def test_uai_names_variables_and_states_by_number(tmp_path):
    net = read_text(tmp_path, ".uai", dialects.UAI)
    assert (net["0"].parents, net["2"].states) == (("1", "2"), ("0", "1", "2"))
    np.testing.assert_allclose(net["0"].cpt, garden()["grass"].cpt)


@pytest.mark.parametrize("text", ["2 0 1 2 2", "1\n2\n0 1\n2 2\n"])
def test_uai_evidence_goes_by_the_files_numbers(tmp_path, text):
    (tmp_path / "case.evid").write_text(text)
    numbered = read_text(tmp_path, ".uai", dialects.UAI)
    assert formats.read_evidence(tmp_path / "case.evid", numbered) == {"0": "1", "2": "2"}
    (tmp_path / "case.evid").write_text("1 1 2")
    assert formats.read_evidence(tmp_path / "case.evid", garden()) == {"hose": "high"}


@pytest.mark.parametrize("name", dialects.NAMED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_as_people_save_them(tmp_path, name, encoding, ending):
    text = dialects.NAMED[name].replace("wet", "mouillé").replace("\n", ending)
    net = read_text(tmp_path, name, text.encode(encoding))
    assert net["grass"].states == ("dry", "mouillé")
    np.testing.assert_allclose(net["grass"].cpt, garden()["grass"].cpt)


def test_xml_in_a_declared_encoding(tmp_path):
    text = dialects.XMLBIF.replace("US-ASCII", "windows-1250").replace("wet", "mokrą")
    assert read_text(tmp_path, ".xml", text.encode("cp1250"))["grass"].states[1] == "mokrą"


@pytest.mark.parametrize("suffix", [".bif", ".BIF.GZ"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_gzip_goes_by_content(tmp_path, suffix, pack):
    net = read_text(tmp_path, suffix, pack(dialects.BNLEARN.encode()))
    assert_same_tables(net, garden(), atol=1e-15)


@pytest.mark.parametrize("state", ["[0_5)", "(5_10]", "<7.5", "Asy/Patch", "very low", "table"])
def test_bare_bif_states(tmp_path, state):
    net = read_text(tmp_path, ".bif", dialects.BNLEARN.replace("low", state))
    assert net["hose"].states == ("off", state, "high")
    np.testing.assert_allclose(net["grass"].cpt, garden()["grass"].cpt)


def test_bare_bif_variables_with_spaces(tmp_path):
    net = read_text(tmp_path, ".bif", dialects.BNLEARN.replace("hose", "garden hose"))
    assert net["grass"].parents == ("rain", "garden hose")


def test_a_bif_default_fills_the_rows_not_listed(tmp_path):
    text = dialects.BNLEARN.replace("(no, low)", "default")
    assert_same_tables(read_text(tmp_path, ".bif", text), garden(), atol=1e-15)


@pytest.mark.parametrize(
    ("name", "table", "without"),
    [
        ("bnlearn.bif", "table 0.8, 0.2;", ""),
        ("hugin.net", "data = ( 0.8 0.2 );", ""),
        ("new.xmlbif", "<TABLE>0.8 0.2</TABLE>", "<TABLE/>"),
        ("microsoft.dsc", "0.8, 0.2; }", "}"),
        ("netica.dne", "probs = (0.8, 0.2);", ""),
        ("netica.dne", "(0.8, 0.2)", "(*, @undef)"),
    ],
)
def test_a_table_left_empty_is_unknown(tmp_path, name, table, without):
    net = read_text(tmp_path, name, dialects.ALL[name].replace(table, without))
    assert np.isnan(net["rain"].cpt).all()
    assert net.unknown_entries == 2


def _xdsl_with(node):
    return dialects.XDSL.replace("</nodes>", node + "</nodes>")


def test_xdsl_deterministic(tmp_path):
    node = """<deterministic id="f"><state id="a"/><state id="b"/><parents>rain hose</parents>
        <resultingstates>a b b a a b</resultingstates></deterministic>"""
    cpt = read_text(tmp_path, ".xdsl", _xdsl_with(node))["f"].cpt
    assert isinstance(cpt, Function)
    assert cpt.codes.tolist() == [[0, 1, 1], [0, 0, 1]]


def test_xdsl_noisy_max_matches_an_enumeration(tmp_path):
    node = """<noisymax id="m"><state id="flood"/><state id="damp"/><state id="fine"/>
        <parents>rain hose</parents><strengths>1 0 1 2 0</strengths>
        <parameters>.2 .3 .5  0 0 1  .1 .1 .8  .6 .3 .1  0 0 1  .01 .04 .95</parameters>
        </noisymax>"""
    rain, hose = [[0, 0, 1], [0.2, 0.3, 0.5]], [[0, 0, 1], [0.1, 0.1, 0.8], [0.6, 0.3, 0.1]]
    leak = [0.01, 0.04, 0.95]
    expected = np.zeros((2, 3, 3))
    for r, h, a, b, c in itertools.product(range(2), *[range(3)] * 4):
        expected[r, h, min(a, b, c)] += rain[r][a] * hose[h][b] * leak[c]
    cpt = read_text(tmp_path, ".xdsl", _xdsl_with(node))["m"].cpt
    assert isinstance(cpt, NoisyMax)
    np.testing.assert_allclose(cpt, expected, atol=1e-15)


def test_hugin_gaussian_leaves_give_a_variance(tmp_path):
    leaf = """continuous node x {}
        potential (x | rain) { data = ( normal ( -1, 4 ) normal(2.5, 0.25) ); }"""
    cpt = read_text(tmp_path, ".net", dialects.HUGIN + leaf)["x"].cpt
    assert isinstance(cpt, Gaussian)
    assert (cpt.mean.tolist(), cpt.sd.tolist()) == ([-1, 2.5], [2, 0.5])


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ("subtype = number; state_values = (1 2.5);", ("1", "2.5")),
        ("subtype = interval; state_values = (0 5 infinity);", ("0 - 5", "5 - infinity")),
        ("subtype = boolean;", ("false", "true")),
        ("", ("0", "1")),
    ],
)
def test_hugin_states_without_labels(tmp_path, attributes, states):
    text = dialects.HUGIN.replace('("no" "yes");', f'("" ""); {attributes}')
    assert read_text(tmp_path, ".net", text)["rain"].states == states


@pytest.mark.parametrize(
    ("fields", "states"),
    [
        ("states = (a, b, c); functable = (c, a, #1);", ("a", "b", "c")),
        ("levels = (1, 2, 0); functable = (#2, #0, #1);", ("1", "2", "0")),
        ("states = (a, b, c); levels = (4, 5, 6); functable = (6, 4, 5);", ("a", "b", "c")),
        ("numstates = 3; functable = (#2, #0, #1);", ("0", "1", "2")),
        (
            "discrete = FALSE; levels = (-INFINITY, 0, 5, 9); functable = (9, -3, 0);",
            ("-INFINITY to 0", "0 to 5", "5 to 9"),
        ),
    ],
)
def test_netica_deterministic_nodes(tmp_path, fields, states):
    node = f"node f {{ chance = DETERMIN; parents = (hose); {fields} }};\nnode grass"
    net = read_text(tmp_path, ".dne", dialects.NETICA.replace("node grass", node))
    assert (net["f"].states, net["f"].cpt.codes.tolist()) == (states, [2, 0, 1])


def test_a_long_chain_listed_children_first(tmp_path):
    blocks = [
        f"variable x{i} {{ type discrete [1] {{ s }}; }}\n"
        f"probability ( x{i} {f'| x{i - 1}' if i else ''} ) {{ default 1; }}\n"
        for i in reversed(range(2000))
    ]
    net = read_text(tmp_path, ".bif", "".join(blocks))
    assert [node.name for node in net] == [f"x{i}" for i in range(2000)]


def test_reading_imports_only_what_its_format_needs(tmp_path):
    path = tmp_path / "model.xdsl"
    path.write_text(dialects.XDSL)
    script = (
        f"import sys, tacita; tacita.read({str(path)!r}); "
        "print({'lark', 'numba', 'pandas', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def _saved_by_pyagrum(path):
    with warnings.catch_warnings(action="ignore"):
        import pyagrum

    pyagrum.initRandom(1)
    theirs = pyagrum.fastBN("a[2]->d[3]<-b[3];c[2]->d->e[2]<-a")
    pyagrum.saveBN(theirs, str(path))
    return theirs


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", [".xdsl", ".uai"])
def test_pyagrums_files_give_pyagrums_tables(tmp_path, suffix, newline):
    path = tmp_path / f"theirs{suffix}"
    theirs = _saved_by_pyagrum(path)
    path.write_text(path.read_text(), newline=newline)
    for node in formats.read(path):
        names = [*node.parents, node.name]
        if suffix == ".uai":
            names = [theirs.variable(int(number)).name() for number in names]
        for index, entry in np.ndenumerate(node.cpt.table()):
            expected = theirs.cpt(names[-1])[dict(zip(names, index, strict=True))]
            assert entry == pytest.approx(expected, abs=1e-5)


def test_xdsl_from_an_unknown_pyagrum_is_refused(tmp_path):
    _saved_by_pyagrum(path := tmp_path / "theirs.xdsl")
    path.write_text(path.read_text().replace('app="aGrUM ', 'app="aGrUM 10'))
    with pytest.raises(FormatError, match=r"table of 'd' is in doubt.* as BIF"):
        formats.read(path)


def test_comments_alone_do_not_reverse_a_uai_file(tmp_path):
    scopes = "BAYES\n3\n2 2 2\n3\n1 0   # a\n1 1   # b\n3 0 1 2   # c\n"
    net = read_text(tmp_path, ".uai", scopes + "\n2 1 0\n2 1 0\n8 1 0 0 1 1 0 1 0\n")
    assert net["2"].parents == ("0", "1")


def test_a_uai_table_in_pgmpys_order_is_refused_with_that_cause(tmp_path):
    with pytest.raises(FormatError, match=r"line 3: .* variable 1 .* as pgmpy does"):
        read_text(tmp_path, ".uai", "BAYES 2 2 2 2 1 0 2 0 1\n2 0.5 0.5\n4 0.1 0.3 0.9 0.7\n")
