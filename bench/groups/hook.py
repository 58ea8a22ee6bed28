"""The prompt hook, against the least that a hook written in Python would take."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from ..process import Command, Failure
from ..sampling import interleaved
from ..table import Row, duration, verdict
from ..tools import RECALL, Tool
from ..transcripts import new_id
from ..workbench import Workbench

PYTHON = "python3"
BASELINE = "import json, sqlite3"


def measure(bench: Workbench) -> Iterator[Row]:
    hook = PromptHook(bench.imported(bench.recall), bench.home)
    python = Command([sys.executable, "-c", BASELINE], bench.home)
    figures = interleaved(bench.options.quick_runs, {RECALL: hook.seconds, PYTHON: python.seconds})
    hook.check_saved()
    ratio = figures[PYTHON] / figures[RECALL]
    yield Row(
        "Prompt hook",
        {RECALL: duration(figures[RECALL])},
        f"{ratio:.2f}× {PYTHON} ({duration(figures[PYTHON])})",
        f'faster than `{PYTHON} -c "{BASELINE}"`',
        verdict(ratio > 1),
    )


class PromptHook:
    def __init__(self, recall: Tool, home: Path) -> None:
        self.recall, self.home, self.session, self.prompt = recall, home, new_id(), ""

    def seconds(self) -> float:
        self.prompt = f"Please look at request {new_id()} again."
        payload = {
            "hook_event_name": "UserPromptSubmit",
            "session_id": self.session,
            "transcript_path": str(self.home / f"{self.session}.jsonl"),
            "cwd": "/projects/bench",
            "prompt": self.prompt,
        }
        argv = [str(self.recall.program.with_name("recall-hook")), "--agent", "claude"]
        return Command(argv, self.home, stdin=json.dumps(payload)).seconds()

    def check_saved(self) -> None:
        """The hook exits 0 whatever happens, so only the store can tell that it worked."""
        if not any(hit["prompt"] == self.prompt for hit in self.recall.searching(self.home, self.prompt).json()):
            raise Failure("the hook's prompt did not reach the store")
