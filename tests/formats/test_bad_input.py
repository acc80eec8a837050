import gzip
import random
import re

import pytest

from tacita import formats
from tacita.errors import Error, FormatError, TooLarge
from tacita.formats import source
from tests.formats import dialects
from tests.formats.networks import every_kind, garden, read_text, written

BIF, NET, DNE, DSC = "bnlearn.bif", "hugin.net", "netica.dne", "microsoft.dsc"
XML, XDSL, UAI = "new.xmlbif", "genie.xdsl", "numbers.uai"
NOISY = '<noisymax id="m"><state id="a"/><parents>rain</parents><parameters>1 1 1</parameters>'


@pytest.mark.parametrize(
    ("name", "right", "wrong", "line", "cause"),
    [
        (BIF, "( rain )", "( rain | grass )", 18, "cycle: rain -> grass -> rain. Remove"),
        (BIF, "( rain )", "( rain | rain )", 12, "cycle: rain -> rain"),
        (BIF, "(yes, low)", "(yes, lo)", 22, "'lo' is not a state of 'hose'. Use one of 'off'"),
        (BIF, "(yes, low)", "(yes)", 22, "needs one state for each of the parents"),
        (BIF, "(yes, low)", "(no, low)", 22, "(rain=no, hose=low) twice, first on line 21"),
        (BIF, "(yes, low) 0.2, 0.8;", "", 18, "no row for (rain=yes, hose=low)"),
        (BIF, "0.2, 0.8;", "0.2, 0.7, 0.1;", 22, "has 3 entries, but needs 2"),
        (BIF, "0.2, 0.8;", "0,2, 0,8;", 22, "decimals are written with a point"),
        (BIF, "0.2, 0.8;", "0.2, O.8;", 22, "'O.8' is not a finite number"),
        (BIF, "0.2, 0.8;", "0.2, nan;", 22, "'nan' is not a finite number"),
        (BIF, "0.2, 0.8;", "0.2, 0.7;", 18, "rain=yes, hose=low of the table sums to 0.9"),
        (BIF, "0.2, 0.8;", "-0.2, 1.2;", 18, "holds -0.2"),
        (BIF, "0.5, 0.3, 0.2", "0.5, 0.5", 16, "has 2 entries, but its shape (3) calls for 3"),
        (BIF, "rain, hose )", "rain, hos )", 18, "no variable 'hos' in the file. Did you mean"),
        (BIF, "rain, hose )", "rain, rain )", 19, "'off' is not a state of 'rain'"),
        (BIF, "variable hose", "variable rain", 6, "'rain' is declared twice, first on line 3"),
        (BIF, "( hose )", "( rain )", 15, "'rain' is given a table twice"),
        (BIF, "[ 3 ]", "[ 4 ]", 7, "declares 4 states, but lists 3"),
        (BIF, "off, low, high", "off, off, high", 6, "none listed twice"),
        (BIF, "variable hose", "varible hose", 6, "but found 'varible hose {'"),
        (BIF, "discrete [ 3 ] { off, low, high }", "continuous", 6, "'hose' is a variable of type"),
        (NET, "node hose", "decision hose", 3, "'hose' is a decision node"),
        (NET, "node grass", "utility grass", 4, "'grass' is a utility node"),
        (NET, "node grass", "discrete function grass", 4, "'grass' is a function node"),
        (NET, "node hose", "continuous node hose", 3, "'hose' is a continuous node with children"),
        (NET, "node hose", "instance i : c (a = b; c = d) {} node hose", 3, "'i' is an instance"),
        (NET, "data = ( 0.8 0.2 )", "model_data = ( 1 )", 5, "'rain' is a node given only by"),
        (NET, "( 0.8 0.2 )", "( 80 20 )", 5, "sums to 100"),
        (NET, "( .1 .9 )", "( .1 .9", 9, "brackets"),
        (NET, "(grass | rain", "(grass rain |", 7, "exactly one node before the bar"),
        (DNE, "kind = NATURE", "kind = DECISION", 4, "'rain' is a decision node"),
        (DNE, "discrete = TRUE", "discrete = FALSE", 4, "'rain' is a continuous node"),
        (DNE, "probs = (0.8, 0.2)", 'equation = "x"', 4, "'rain' is a node given only by"),
        (DNE, "(rain, hose)", "(rain, NOTE1)", 12, "'NOTE1' is a constant node"),
        (DNE, "inputs = (, hose)", "delays = ((0), (1))", 13, "'grass' is a node with a time"),
        (DNE, "(0.5, 0.3)", "(0.9, 0.3)", 11, "sums to 1.2"),
        (DSC, "(1, 1)", "(1, 3)", 12, "'hose' has no state number 3"),
        (DSC, "default : 0.6, 0.4", "function : max", 9, "'grass' is a node of function 'max'"),
        (DSC, "discrete [ 2 ]", "discrete [ 3 ]", 5, "'grass' has the type"),
        (XML, '"nature"', '"utility"', 3, "'rain' is a utility node"),
        (XML, "<FOR>hose</FOR>", "", 9, "<definition> has no <for>"),
        (XML, ">low<", ">a & b<", 6, "not well-formed"),
        (XML, "<BIF ", '<!DOCTYPE BIF [<!ENTITY a "b">]><BIF ', 2, "declares an entity"),
        (XDSL, "smile", "BIF", 2, "the root element is <bif>"),
        (XDSL, "</nodes>", '<decision id="d"/><mau id="u"/></nodes>', 8, "'u' (a utility node)"),
        (XDSL, "</nodes>", '<equation id="e"/></nodes>', 8, "'e' is a continuous node"),
        (XDSL, "</nodes>", f"{NOISY}<strengths>0 0</strengths></noisymax></nodes>", 8, "strengths"),
        (XDSL, 'id="hose"', 'id="hose" dynamic="plate"', 4, "'hose' is a temporal node"),
        (UAI, "BAYES", "MARKOV", 1, "not BAYES"),
        (UAI, "3 1 2 0", "3 1 7 0", 6, "7 is not the number of a variable"),
        (UAI, "2 0.8 0.2", "2 0.8 0.2 1", 11, "follows what should be the end"),
        (UAI, "2 2 3", "2 2 99999999999", 4, "ends too soon"),
    ],
)
def test_errors_give_file_line_and_cause(tmp_path, name, right, wrong, line, cause):
    assert right in dialects.ALL[name]
    with pytest.raises(FormatError, match=f"{name}, line {line}: .*{re.escape(cause)}"):
        read_text(tmp_path, name, dialects.ALL[name].replace(right, wrong))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 5 0", "5 is not the number of a variable"),
        ("1 0 2", "2 is not the number of a state of 'rain'"),
        ("2 0 1", "ends before"),
        ("2 0 1 0 0", "two states"),
        ("2 1 0 1 1 1 0 0", "holds 2 cases"),
    ],
)
def test_bad_evidence(tmp_path, text, cause):
    (tmp_path / "case.evid").write_text(text)
    with pytest.raises(FormatError, match=f"case.evid, line 1: .*{cause}"):
        formats.read_evidence(tmp_path / "case.evid", garden())


def test_files_that_cannot_be_opened(tmp_path):
    with pytest.raises(FormatError, match=r"absent\.bif: No such file"):
        formats.read(tmp_path / "absent.bif")
    with pytest.raises(FormatError, match=r"suffix .* \.dne"):
        formats.read(tmp_path / "model.txt")
    with pytest.raises(FormatError, match=r"Cannot write .* Use one of \.tacita"):
        formats.write(garden(), tmp_path / "model.dne")
    with pytest.raises(FormatError, match="gzip data is cut off"):
        read_text(tmp_path, ".bif.gz", gzip.compress(dialects.BNLEARN.encode())[:-9])


# The JavaBayes sample is left out, since a cut after one of its blocks names an unknown variable.
@pytest.mark.parametrize("name", sorted(dialects.ALL.keys() - {"javabayes.BIF"}))
def test_a_cut_file_says_so(tmp_path, name):
    text = dialects.ALL[name].rstrip(";\n")
    for end in range(20, len(text), 3):
        with pytest.raises(FormatError, match=r"line \d+: .*(cut off|sums to)"):
            read_text(tmp_path, name, text[:end])


def _mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        start, other = rng.randrange(len(data)), rng.randrange(len(data))
        junk = [b"", bytes([rng.randrange(256)]), data[other : other + rng.randrange(40)]]
        junk += [rng.choice(b'" \\ ( ) { } ; | , /* // % < & - 0 1e999 99999999999 \n'.split(b" "))]
        data[start : start + rng.choice([0, 1, 1, 5, 30])] = rng.choice(junk)
    return bytes(data)


@pytest.mark.parametrize("name", [*dialects.ALL, ".tacita"])
def test_a_mutated_file_is_read_or_refused(tmp_path, name):
    if name in dialects.ALL:
        data = dialects.ALL[name].encode()
    else:
        data = written(tmp_path, name, every_kind()).read_bytes()
    rng = random.Random(name)
    refusals = []
    for _ in range(250):
        try:
            read_text(tmp_path, name, _mutated(data, rng))
        except Error as error:
            refusals.append(str(error))
    assert len(refusals) > 100
    assert all(name in refusal for refusal in refusals)


# A pattern that backtracks over these would take hours.
@pytest.mark.parametrize("name", [BIF, NET, DNE, DSC])
@pytest.mark.parametrize("piece", ["(", '"', '\\"', "/*", " ", "\n", "a,", "property "])
def test_long_runs_of_one_piece_end(tmp_path, name, piece):
    text = dialects.ALL[name]
    with pytest.raises(Error):
        read_text(tmp_path, name, text[: text.index("0.8")] + piece * 100_000)


def _wide(parents):
    causes = [f"c{i}" for i in range(parents)]
    lines = [f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in [*causes, "wide"]]
    lines += [f"probability ({name}) {{ table 1, 0; }}" for name in causes]
    return "\n".join([*lines, f"probability (wide | {', '.join(causes)}) {{ default 1, 0; }}"])


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        (".bif", _wide(26), "the table of 'wide'"),
        (".bif", _wide(26).replace("default 1, 0;", ""), "the table of 'wide'"),
        (".bif", _wide(500), "the table of 'wide'"),
        (".xml", "<BIF>" * 1000, "nesting"),
        (".dne", "bnet a {" + "b {" * 1000 + "}" * 1001, "nesting"),
    ],
    ids=["default", "unknown", "parents", "elements", "blocks"],
)
def test_limits(tmp_path, suffix, text, cause):
    with pytest.raises(TooLarge, match=rf"line \d+: .*{cause}.* limit"):
        read_text(tmp_path, suffix, text)


def test_a_gzip_bomb_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_TEXT_BYTES", 2**21)
    with pytest.raises(TooLarge, match="limit of 2 MiB"):
        read_text(tmp_path, ".bif.gz", gzip.compress(b" " * 2**20) * 10_000)
