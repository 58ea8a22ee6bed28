"""The first import, the store that it leaves, and later imports."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..process import Failure
from ..sampling import interleaved
from ..table import MIB, Row, at_most, faster, mebibytes, megabytes
from ..tools import RECALL
from ..transcripts import Session
from ..workbench import Workbench

STORE_SHARE = 0.3


def measure(bench: Workbench) -> Iterator[Row]:
    # Recall's repeats come before and after the peers' single runs.
    for tool in bench.tools:
        bench.imported(tool)
    first = {tool.name: bench.first_import(tool) for tool in bench.tools}
    yield faster("First import", {name: cost.seconds for name, cost in first.items()}, 8)
    yield at_most("Its peak memory", {name: cost.peak_bytes for name, cost in first.items()}, 128 * MIB, mebibytes)
    yield store(bench)
    again = {tool.name: tool.importing(bench.home).seconds for tool in bench.tools}
    yield faster("Import, nothing new", interleaved(bench.options.runs, again, warm_up=False), 10)
    yield one_turn_added(bench)


def folder_size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def store(bench: Workbench) -> Row:
    sizes = {tool.name: folder_size(bench.home / tool.store) for tool in bench.tools}
    bench.recall.command(bench.home, "verify").run()
    row = at_most("Store", sizes, STORE_SHARE * bench.corpus.size, megabytes)
    share = f"{megabytes(sizes[RECALL])} ({sizes[RECALL] / bench.corpus.size:.1%})"
    return replace(row, cells={**row.cells, RECALL: share}, target=f"≤ {STORE_SHARE:.0%} of the source, `verify` clean")


def one_turn_added(bench: Workbench) -> Row:
    file = bench.corpus.largest_session
    if not file:
        return Row("Import, one turn added", verdict="needs a Claude Code session")
    session = Session.resume(file)
    markers: list[str] = []

    def import_after_turn(index: int) -> float:
        # All tools share the home, so the round's first writes the turn for the rest.
        if index == 0:
            marker, lines = session.marked_turn()
            markers.append(marker)
            session.append(lines)
        return bench.tools[index].importing(bench.home).seconds()

    imports = {tool.name: partial(import_after_turn, index) for index, tool in enumerate(bench.tools)}
    figures = interleaved(bench.options.runs, imports, warm_up=False)
    hits = bench.recall.searching(bench.home, markers[-1], "--no-sweep").json()
    if not any(markers[-1] in hit["prompt"] for hit in hits):
        raise Failure("Recall did not import the added turn")
    return faster(f"Import, one turn added to the {megabytes(file.stat().st_size)} file", figures, 3)
