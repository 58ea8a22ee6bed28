"""Runs the chosen groups and prints the table."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from . import isolation, options, table, tools
from .corpus import Corpus
from .groups import (
    answers,
    bulk,
    growing,
    hook,
    http_search,
    huge,
    idle,
    imports,
    journals,
    large,
    many_sessions,
    meaning,
    needles,
    pages,
    screen,
    search,
    short_turns,
    sync,
)
from .process import Failure
from .table import Row
from .workbench import Workbench

# Groups that time a command come before those that leave a server running beside it.
GROUPS: dict[str, Callable[[Workbench], Iterator[Row]]] = {
    "import": imports.measure,
    "hook": hook.measure,
    "search": search.measure,
    "needles": needles.measure,
    "answers": answers.measure,
    "meaning": meaning.measure,
    "http": http_search.measure,
    "idle": idle.measure,
    "pages": pages.measure,
    "screen": screen.measure,
    # After the searches, since it asks old prompts again, and they are kept.
    "memory": hook.measure_with_memory,
    "journals": journals.measure,
    "growing": growing.measure,
    "sessions": many_sessions.measure,
    "large": large.measure,
    "bulk": bulk.measure,
    "short-turns": short_turns.measure,
    "huge": huge.measure,
    "sync": sync.measure,
}


def run_groups(bench: Workbench) -> int:
    rows: list[Row] = []
    has_failed = False
    for name in bench.options.groups:
        print(f"{name}…", end=" ", file=sys.stderr, flush=True)
        started = time.monotonic()
        try:
            rows.extend(GROUPS[name](bench))
        except Failure as failure:
            has_failed = True
            rows.append(Row(f"Group `{name}`", verdict="failed"))
            bench.notes.append(f"`{name}` failed: {failure}")
        print(f"{time.monotonic() - started:.0f} s", file=sys.stderr)
    print(f"Corpus: {table.megabytes(bench.corpus.size)}. Cores: {os.cpu_count()}.\n")
    print(table.render(rows, bench.notes))
    return int(has_failed)


def main() -> int:
    chosen = options.parse(list(GROUPS))
    is_isolated = isolation.enter()
    # Unwinding stops the servers and removes the scratch folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        recall = tools.find_recall()
        peers, notes = tools.find_peers(is_isolated)
        with tempfile.TemporaryDirectory(prefix="recall-bench-") as folder:
            scratch = Path(folder).resolve()
            os.chdir(scratch)
            corpus = Corpus.copy(chosen.corpus, scratch / "home")
            with closing(Workbench(chosen, scratch, corpus, recall, peers, notes)) as bench:
                return run_groups(bench)
    except (Failure, OSError) as failure:
        print(f"bench: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
