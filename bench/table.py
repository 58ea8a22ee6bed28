"""Judges figures against targets, and lays them out in Markdown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from .tools import AGENTSVIEW, CLAUDE_VAULT, RECALL, RG

MIB = 1 << 20
# Two tools within a tenth of each other count as level.
LEVEL = 0.9
COLUMNS = (RECALL, CLAUDE_VAULT, AGENTSVIEW, RG)

Figures = Mapping[str, float]
Unit = Callable[[float], str]


@dataclass(frozen=True)
class Row:
    title: str
    cells: Mapping[str, str] = field(default_factory=dict)
    ratio: str = ""
    target: str = ""
    verdict: str = "not measured"


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.1 else 1}f} ms"


def mebibytes(size: float) -> str:
    return f"{size / MIB:.0f} MiB"


def megabytes(size: float) -> str:
    return f"{size / 1e6:.0f} MB"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def cells(figures: Figures, unit: Unit) -> dict[str, str]:
    return {name: unit(figure) for name, figure in figures.items()}


def advantage(figures: Figures, rivals: Sequence[str] = (CLAUDE_VAULT, AGENTSVIEW)) -> tuple[float | None, str]:
    """The best rival's figure over Recall's, as a number and as a cell."""
    present = [name for name in rivals if name in figures]
    if not present or not figures[RECALL]:
        return None, ""
    best = min(present, key=figures.__getitem__)
    ratio = figures[best] / figures[RECALL]
    return ratio, f"{ratio:.2f}× {best}"


def faster(title: str, figures: Figures, times: float, rival: str | None = None) -> Row:
    """Recall must be `times` as fast as the rival, which by default is the faster peer."""
    ratio, cell = advantage(figures, [rival]) if rival else advantage(figures)
    margin = f"level ({LEVEL}×) with" if times == LEVEL else f"{times:g}×"
    result = "no peer" if ratio is None else verdict(ratio >= times)
    return Row(title, cells(figures, duration), cell, f"{margin} {rival or 'the faster peer'}", result)


def at_most(title: str, figures: Figures, limit: float, unit: Unit) -> Row:
    result = verdict(figures[RECALL] <= limit)
    return Row(title, cells(figures, unit), advantage(figures)[1], f"≤ {unit(limit)}", result)


def render(rows: Sequence[Row], notes: Sequence[str]) -> str:
    heading = ["", *COLUMNS, "Ratio", "Target", "Result"]
    lines = [heading, ["---"] * len(heading)]
    for row in rows:
        lines.append([row.title, *(row.cells.get(name, "") for name in COLUMNS), row.ratio, row.target, row.verdict])
    legend = "A ratio is the named tool's figure over Recall's, so above 1 Recall is ahead. Times are medians."
    return "\n".join([*(f"| {' | '.join(line)} |" for line in lines), "", *(f"- {note}" for note in [legend, *notes])])
