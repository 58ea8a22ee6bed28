"""What search by meaning costs: making the vectors, and each query in the app."""

import os
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from ..process import Failure
from ..server import Server
from ..table import Row, at_most, duration, verdict
from ..tools import RECALL
from ..transcripts import Session, Vocabulary
from ..workbench import Workbench
from .short_turns import listing_seconds

TURNS = 100_000
DISTINCT_TURNS = 1000
TURNS_A_SECOND = 30
MORE_PER_QUERY_SECONDS = 0.04
QUERIES = ("why the build is slow", "login fails after restart", "rename the old table", "where money is rounded")
# As the store keeps them: a key, and a byte for each dimension.
VECTOR_BYTES = 8 + 384


def measure(bench: Workbench) -> Iterator[Row]:
    model = bench.options.model
    if not model:
        yield Row("Search by meaning", verdict="needs `--model`")
        return
    yield making_vectors(bench, model)
    yield querying(bench, model)


def making_vectors(bench: Workbench, model: Path) -> Row:
    """On the corpus's own turns, since their length decides the time."""
    recall = bench.imported(bench.recall)
    turning_on = recall.command(bench.home, "meaning", "on", "--from", str(model))
    seconds = replace(turning_on, argv=["taskset", "--cpu-list", "0", *turning_on.argv]).seconds()
    rate = recall.command(bench.home, "meaning", "status", "--json").json()["vectors"] / seconds
    recall.command(bench.home, "meaning", "off").run()
    cells = {RECALL: f"{rate:.0f} a second"}
    return Row("Vectors made on one core", cells, "", f"≥ {TURNS_A_SECOND}", verdict(rate >= TURNS_A_SECOND))


def querying(bench: Workbench, model: Path) -> Row:
    """Only the distinct turns get real vectors. Random ones stand in for the others, and cost as much to compare."""
    with bench.other_home() as home:
        write_repeating_history(home)
        bench.recall.importing(home).run()
        with closing(Server(bench.recall, home)) as server:
            by_words = query_seconds(bench, server)

        bench.recall.command(home, "meaning", "on", "--from", str(model)).run()
        vectors = home / bench.recall.store / "meaning/vectors"
        with closing(Server(bench.recall, home)) as server:
            # Only now, since its first sweep removes vectors that have no turn.
            with vectors.open("ab") as file:
                file.write(os.urandom(TURNS * VECTOR_BYTES - vectors.stat().st_size))
            by_meaning = query_seconds(bench, server)
        if vectors.stat().st_size != TURNS * VECTOR_BYTES:
            raise Failure(f"there were not {TURNS} vectors throughout")
    title = f"{TURNS:,} turns, what meaning adds to a query"
    return at_most(title, {RECALL: by_meaning - by_words}, MORE_PER_QUERY_SECONDS, duration)


def write_repeating_history(home: Path) -> None:
    vocabulary = Vocabulary()
    distinct = [(vocabulary.text(12), vocabulary.text(40)) for _ in range(DISTINCT_TURNS)]
    for number in range(TURNS // DISTINCT_TURNS):
        session = Session.start(home, "shop", time.time() - (number + 1) * 86_400)
        session.append("".join(session.turn(prompt, response) for prompt, response in distinct))


def query_seconds(bench: Workbench, server: Server) -> float:
    # The space ends the last word, which the app otherwise takes for a prefix.
    return median(listing_seconds(server, f"{query} ") for query in QUERIES * bench.options.quick_runs)
