import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacita import formats
from tacita.errors import FormatError
from tacita.files import encoding_of, replacing
from tests.formats.networks import garden


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufeff")))
def test_unicode_text_is_never_garbled(text):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        data = f"a;{text}".encode(encoding)
        assert data.decode(encoding_of(data)) == f"a;{text}"


@pytest.mark.parametrize("text", ["é", "Größe;5 €\n" * 3, "0.25, 0.75;\n" * 10**5 + "±5 °C"])
def test_windows_text(text):
    data = text.encode("cp1252")
    assert data.decode(encoding_of(data)) == text


def test_a_failure_leaves_the_target_as_it_was(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (target.read_text(), list(tmp_path.iterdir())) == ("old", [target])


def test_links_and_permissions_survive(tmp_path):
    target, link = tmp_path / "private.csv", tmp_path / "link.csv"
    target.touch(0o600)
    link.symlink_to(target)
    with replacing(link) as draft:
        draft.write_text("new")
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    assert (link.is_symlink(), target.read_text()) == (True, "new")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["absent/out.csv", "."])
def test_a_bad_target_is_named(tmp_path, name):
    with pytest.raises(FormatError, match=r"Cannot write .*folder"), replacing(tmp_path / name):
        pass


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    formats.write(garden(), "~/garden.bif")
    assert (tmp_path / "garden.bif").exists()
    assert len(formats.read("~/garden.bif")) == len(garden())


@pytest.mark.parametrize("path", [None, b"a.bif", "network a {\n}\nvariable b {"])
def test_what_is_not_a_files_name_is_refused(path):
    with pytest.raises(FormatError, match="Give the name of a file"):
        formats.read(path)
    with pytest.raises(FormatError, match="Give the name of a file"):
        formats.write(garden(), path)
