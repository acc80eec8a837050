"""Every Python block in the manual runs, and every link between its pages leads somewhere."""

import re
import runpy
from pathlib import Path

import pytest

import tacita

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(python_blocks(page)), str(page), "exec"), {"__name__": "__manual__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text()))
    assert set(tacita.__all__) - listed == set()


def test_the_demo_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "demo.py"), run_name="__main__")
    shown = capsys.readouterr().out
    regular, testing = map(float, re.findall(r"mean squared error (\S+)", shown))
    assert "1,000,000 random rows" in shown
    assert testing < regular / 5
