"""What one more turn costs as its transcript grows."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..process import Failure
from ..sampling import interleaved
from ..table import Row, duration
from ..transcripts import Session, Vocabulary
from ..workbench import Workbench
from .large import growth

MEGABYTES = (2, 25, 250)
# Turns in real history average a little more than this.
TURN_BYTES = 150_000
MOST_GROWTH = 2


def measure(bench: Workbench) -> Iterator[Row]:
    vocabulary = Vocabulary()
    stock = vocabulary.text(500_000)
    with bench.other_home() as top:
        adders = {}
        for size in MEGABYTES:
            home = top / str(size)
            turns = size * 1_000_000 // TURN_BYTES
            session = Session.start(home, "growing", time.time() - 4 * turns - 3600)
            for _ in range(turns):
                start = vocabulary.random.randrange(len(stock) - TURN_BYTES)
                session.append(
                    session.turn(vocabulary.text(12), vocabulary.text(40), stock[start : start + TURN_BYTES])
                )
            bench.recall.importing(home).run()
            adders[str(size)] = partial(add_turn, bench, home, session)
        times = interleaved(bench.options.quick_runs, adders)

    smallest, *larger = times
    for name in larger:
        yield growth(
            f"One turn added at {name} MB, against {smallest} MB", times[smallest], times[name], MOST_GROWTH, duration
        )


def add_turn(bench: Workbench, home: Path, session: Session) -> float:
    marker, lines = session.marked_turn()
    session.append(lines)
    seconds = bench.recall.importing(home).seconds()
    if not any(marker in hit["prompt"] for hit in bench.recall.searching(home, marker, "--no-sweep").json()):
        raise Failure("Recall did not import the added turn")
    return seconds
