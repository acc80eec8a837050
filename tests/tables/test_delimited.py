import bz2
import csv
import gzip
import io
import sys
from contextlib import suppress

import numpy as np
import pytest

from tacita.errors import DataError, Error, FormatError, TooLarge
from tacita.tables import delimited, read_table
from tests.tables.support import evidence, typed

CLEAN = "id,smoke,Größe,heat\n007,yes,None,1.5\n008,,NA,\n009,no,TRUE,-2.25\n1e3,NA,01,30\n"
EXPECTED = {"smoke": [1, -1, 0, -1], "Größe": [0, 1, 2, 3], "heat": [1.5, None, -2.25, 30]}

VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n , ,,\n,\n"),
    "title": "Survey; May, 2024\n\n" + CLEAN,
    "padded title that names a variable": "smoke,,,\n,,,\n" + CLEAN,
    "title of two lines": '"Survey\nof Größe"\n' + CLEAN,
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "case": CLEAN.replace("smoke", "SMOKE").replace("yes", "Yes"),
    "spaces": CLEAN.replace(",", ", ").replace("\n", " \n"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "padded columns": CLEAN.replace("\n", ",,\n"),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 4096)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(variant, net, save):
    path = save(VARIANTS[variant])
    assert evidence(path, net) == EXPECTED
    assert typed(path, net, 0) == ["007", "008", "009", "1e3"]


def test_standard_input(net, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(VARIANTS["utf-16"])))
    assert evidence("-", net) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding, net, save):
    text = "name,smoke\n" + "ann,no\n" * 20_000 + "Zoë €,yes\n" * 20_000
    assert set(typed(save(text.encode(encoding)), net, "name")) == {"ann", "Zoë €"}


def test_awkward_cells_pass_through_across_blocks(net, save, small_blocks):
    rng = np.random.default_rng(0)
    notes = ["".join(rng.choice([*'a,"\n é;'], rng.integers(9))) for _ in range(3000)]
    text = io.StringIO()
    csv.writer(text).writerows([("note", "smoke"), *((note, "no") for note in notes)])
    assert typed(save(text.getvalue()), net, "note") == notes


def test_an_empty_row_is_a_case_where_every_column_is_a_variable(net, save):
    cases = save("smoke,lung\nyes,no\n,\n\nno,no\n,\n")
    assert evidence(cases, net)["smoke"] == [1, -1, 0, -1]
    assert read_table(cases, net).notes[-1].endswith("nothing observed: 2.")


def test_a_data_row_that_names_variables_is_not_the_header(net, save):
    assert evidence(save("a,b,smoke\nlung,heat,yes\nx,y,no\n"), net) == {"smoke": [1, 0]}


def test_one_column_with_decimal_commas(net, save):
    assert evidence(save("heat\n1,5\n2,25\n"), net) == {"heat": [1.5, 2.25]}


PREAMBLE = 'Title\n\nnote,Smoke\n"two\nlines",yes\n\n,\n  \n' + "x,no\n" * 2000


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (b"x,maybe\n", "line 2009, column 'Smoke': 'maybe' is not a state.*'no', 'yes'"),
        (b"x,no,extra\nx,no\n", "line 2009: the row has 3 cells, but the header has 2"),
        (b"Total\n", "line 2009: the row has 1 cell, but"),
        (b'x,"no\nx,no\nx,no\n', "line 2009: a quoted cell is not closed"),
    ],
)
def test_errors_name_the_real_line(ending, message, net, save, small_blocks):
    with pytest.raises(Error, match=f"table.csv, {message}"):
        read_table(save(PREAMBLE.encode() + ending), net)


def test_an_open_quote_cannot_swallow_rows(net, save):
    with pytest.raises(FormatError, match="line 2: a quoted cell is not closed"):
        read_table(save('smoke,note\nyes,"5 inch\nno,x\nno,"y"\n'), net)


@pytest.mark.parametrize("last", [b"\xe9,no\n", b"\xe9\n"])
def test_a_change_of_encoding_is_placed(last, net, save):
    content = "é,smoke\n".encode() + b"x,no\n" * 20_000 + last
    with pytest.raises(
        FormatError, match="line 20002: the text is cut off, or not in the encoding"
    ):
        read_table(save(content), net)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (b"smoke,lung", "no rows beneath its header"),
        (b"smoke,lung\n\n", "no rows beneath its header"),
        (gzip.compress(CLEAN.encode() * 99)[:-30], "Cannot read .*table.csv"),
        (bytes(range(256)), "not text|not a table"),
    ],
)
def test_files_with_no_table(content, message, net, save):
    with pytest.raises(Error, match=message):
        read_table(save(content), net)


def test_a_missing_file(net, tmp_path):
    with pytest.raises(FormatError, match=r"Cannot read .*gone.csv: No such file"):
        read_table(tmp_path / "gone.csv", net)


@pytest.mark.parametrize("before", ["", "note,smoke\nx,no\n"])
def test_an_endless_row_is_refused(before, net, save, small_blocks):
    with pytest.raises(TooLarge, match="longer than the limit"):
        read_table(save(before + "x" * 20_000 + ",no\n"), net)


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("1,234|0,5", {}, [1.234, 0.5]),
        ("1.234", {}, [1.234]),
        ("1.234,5|1 234,5|1,234.5|1.234.567", {}, [1234.5, 1234.5, 1234.5, 1234567]),
        ("1,5e-3| 2 |?|NA", {}, [0.0015, 2, None, None]),
        ("1,234", {"decimal": ","}, [1.234]),
        ("1,234", {"decimal": "."}, [1234]),
        ("1.234|0,5", {"decimal": ","}, [1234, 0.5]),
    ],
)
def test_numbers(cells, options, expected, net, save):
    text = "id\theat\n" + "".join(f"x\t{cell}\n" for cell in cells.split("|"))
    assert evidence(save(text), net, **options) == {"heat": expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,heat\nx,7\nx,"1,234"\n', "'1,234' may have decimals or thousands"),
        ("id;heat\nx;0,5\nx;1.234\n", "'1.234' may have decimals or thousands"),
        ("id;heat\nx;0,5\nx;1,2,3\n", "'1,2,3' is not a number"),
    ],
)
def test_doubtful_numbers_are_not_guessed(text, message, net, save):
    with pytest.raises(DataError, match=f"line 3, column 'heat': {message}"):
        read_table(save(text), net)


def test_cut_and_mutated_files_give_a_table_or_an_error(net, save):
    rng = np.random.default_rng(0)
    read = 0
    for variant in rng.choice(list(VARIANTS), 300):
        content = VARIANTS[variant]
        data = bytearray(content if isinstance(content, bytes) else content.encode())
        for _ in range(rng.integers(3)):
            data[rng.integers(len(data))] = rng.choice([*b'",;\n\r\0\xff=', rng.integers(256)])
        with suppress(Error):
            read += read_table(save(bytes(data[: rng.integers(2 * len(data))])), net).data.num_rows
    assert read > 100
