"""Writes measurements into the performance page, and draws its chart."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def figure(value: float) -> str:
    """Two or three significant digits, and a dash for what was not measured."""
    if math.isnan(value):
        return "–"
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 9.95 else f"{value:#.2g}"


def times(ratio: float) -> str:
    return figure(ratio) + "×" * (not math.isnan(ratio))


def duration(seconds: float) -> str:
    power = min(3, max(0, -math.floor(math.log10(seconds) / 3)))
    return f"{figure(seconds * 1000**power)} {('s', 'ms', 'µs', 'ns')[power]}"


def mebibytes(size: float) -> str:
    return f"{size / 2**20:,.0f} MiB"


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values if not math.isnan(value)]
    return math.exp(sum(logs) / len(logs))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def ratio_table(label: str, ratios: Mapping[str, Mapping[str, float]]) -> str:
    """A row of ratios for each network, and then their geometric means."""
    columns = list(next(iter(ratios.values())))
    rows = [[name, *(times(row[c]) for c in columns)] for name, row in ratios.items()]
    means = (f"**{times(geometric_mean(row[c] for row in ratios.values()))}**" for c in columns)
    return table([label, *columns], [*rows, ["**Geometric mean**", *means]])


def publish(section: str, text: str) -> None:
    """Replace what stands between a section's two markers."""
    page = DOCS / "performance.md"
    block = re.compile(rf"(<!-- {section} -->\n).*?(<!-- /{section} -->)", re.DOTALL)
    content, found = block.subn(lambda match: f"{match[1]}{text}\n{match[2]}", page.read_text())
    assert found == 1, f"{page} has no markers for {section}"
    page.write_text(content)


def chart(ratios: Mapping[str, Mapping[str, float]], peers: Sequence[str]) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    picture = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = picture.subplots()
    for peer, marker in zip(peers, "osD^", strict=True):
        axes.plot([row[peer] for row in ratios.values()], list(ratios), marker, label=peer)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="How many times as fast tacita is (batch posteriors, one core)")
    axes.xaxis.set_major_formatter("{x:,.0f}×")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    picture.legend(loc="outside upper center", ncols=len(peers), frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tacita"}):
        picture.savefig(DOCS / "images" / "performance.svg", metadata={"Date": None})
