"""A history of very many small sessions: what an idle server costs, and forgetting a third of them."""

import resource
import time
from collections.abc import Iterator
from contextlib import closing

from ..process import Command, Failure
from ..server import Server
from ..table import Row, at_most, duration
from ..tools import RECALL
from ..transcripts import Session, Vocabulary
from ..workbench import Workbench
from .bulk import write_turns
from .large import growth

PROJECTS = ("observatory", "workshop", "greenhouse")
TURNS_PER_SESSION = 2
MOST_IDLE_SHARE = 0.002
# A server looks at every file after this long for each, and one such look must be within the time that is watched.
SECONDS_PER_FILE = 0.015


def measure(bench: Workbench) -> Iterator[Row]:
    count = bench.options.sessions
    if not count:
        yield Row("Many sessions", verdict="needs `--sessions`")
        return
    vocabulary = Vocabulary()
    with bench.other_home() as home:
        for number in range(count):
            session = Session.start(home, PROJECTS[number % len(PROJECTS)], time.time() - 100 * (count - number))
            write_turns(session, TURNS_PER_SESSION, vocabulary)
        importing = cpu_seconds(bench.recall.importing(home))

        seconds = max(bench.options.idle_seconds, 1.05 * SECONDS_PER_FILE * count)
        with closing(Server(bench.recall, home)) as server:
            before = server.cpu_seconds()
            time.sleep(seconds)
            share = (server.cpu_seconds() - before) / seconds
        title = f"Idle server, {count:,} sessions, share of a core over {seconds:.0f} s"
        yield at_most(title, {RECALL: share}, MOST_IDLE_SHARE, lambda value: f"{value:.2%}")

        forgetting = cpu_seconds(bench.recall.command(home, "forget", "-p", PROJECTS[0], "--yes"))
        if bench.recall.command(home, "stats", "--json").json()["turns"] >= count * TURNS_PER_SESSION:
            raise Failure("`forget` left every turn")
        yield growth("Forgetting a third of them, against their import, CPU", importing, forgetting, 1.5, duration)


def cpu_seconds(command: Command) -> float:
    def spent_so_far() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent_so_far()
    command.run()
    return spent_so_far() - before
