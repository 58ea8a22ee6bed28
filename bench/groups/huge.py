"""Peak memory on transcripts that are too large to hold."""

import time
from collections.abc import Iterator

from ..process import Failure
from ..table import MIB, Row, at_most, mebibytes
from ..tools import RECALL
from ..transcripts import Session, Vocabulary
from ..workbench import Workbench

LINE_MEGABYTES = 64
OUTPUT_BYTES = 50_000
LIMIT_BYTES = 256 * MIB


def measure(bench: Workbench) -> Iterator[Row]:
    size = bench.options.huge_megabytes
    if not size:
        yield Row("Huge transcripts", verdict="needs `--huge`")
        return
    yield peak(bench, f"one {size} MB transcript", size * 1_000_000 // OUTPUT_BYTES, OUTPUT_BYTES)
    yield peak(bench, f"one {LINE_MEGABYTES} MB line", 1, LINE_MEGABYTES * 1_000_000)


def peak(bench: Workbench, what: str, turns: int, output_bytes: int) -> Row:
    vocabulary = Vocabulary()
    # Drawing every word afresh would take minutes. The stock is far longer than a compressor's window.
    stock = vocabulary.text(500_000)
    stock *= output_bytes // len(stock) + 2
    with bench.other_home() as home:
        session = Session.start(home, "huge", time.time() - 4 * (turns + 2))
        for _ in range(turns):
            start = vocabulary.random.randrange(len(stock) - output_bytes)
            session.append(session.turn(vocabulary.text(12), vocabulary.text(40), stock[start : start + output_bytes]))
        marker, last_turn = session.marked_turn()
        session.append(last_turn)
        cost = bench.recall.importing(home).cost()
        if not any(marker in hit["prompt"] for hit in bench.recall.searching(home, marker, "--no-sweep").json()):
            raise Failure(f"Recall did not read to the end of {what}")
    return at_most(f"Peak memory, importing {what}", {RECALL: cost.peak_bytes}, LIMIT_BYTES, mebibytes)
