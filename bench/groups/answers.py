"""The commands that hand back an answer, process start and the check for new turns included."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..sampling import interleaved
from ..table import Row, at_most, duration
from ..tools import RECALL
from ..workbench import Workbench

LIMIT_SECONDS = 0.2
# Agents meet it in any language, so it is among the slowest to look up.
COMMON_ERROR = "No such file or directory"


def measure(bench: Workbench) -> Iterator[Row]:
    recall = bench.imported(bench.recall)

    def row(title: str, *arguments: str) -> Row:
        command = recall.command(bench.home, *arguments)
        figures = interleaved(bench.options.quick_runs, {RECALL: command.seconds})
        return at_most(title, figures, LIMIT_SECONDS, duration)

    turns: list[dict[str, Any]] = recall.command(bench.home, "prompts", "--json", "--limit", "0").json()
    yield row("`fix`, a common error", "fix", COMMON_ERROR)
    yield row("`commands test`", "commands", "test")
    yield row("`commands`", "commands")
    yield row("`lessons`", "lessons")
    yield row("`decisions`", "decisions")
    for file, count in Counter(file for turn in turns for file in turn["files"]).most_common(1):
        yield row(f"`file`, changed in {count:,} turns", "file", file)
    [(session, count)] = Counter(turn["session_id"] for turn in turns).most_common(1)
    yield row(f"`handoff`, {count:,} turns", "handoff", session)

    [(day, count)] = Counter(turn["timestamp"][:10] for turn in turns).most_common(1)
    yield row(f"`recap`, a day of {count:,} turns", "recap", "--since", day, "--until", day)
    yield row("`usage --by session`", "usage", "--by", "session")
