"""Writes invented turns in Claude Code's format."""

import json
import random
import time
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

from .corpus import CLAUDE_FOLDER


class Vocabulary:
    """Made-up words, where the word of rank n is used 1/n as often as the first."""

    def __init__(self, size: int = 50_000) -> None:
        self.random = random.Random(1)
        syllables = [consonant + vowel for consonant in "bcdfghjklmnprstvwz" for vowel in "aeiou"]
        words: dict[str, None] = {}
        while len(words) < size:
            words["".join(self.random.choices(syllables, k=self.random.randint(2, 4)))] = None
        self.words = list(words)
        self.weights = list(accumulate(1 / rank for rank in range(1, size + 1)))

    def text(self, words: int) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=words))


def new_id() -> str:
    return str(uuid.uuid4())


@dataclass
class Session:
    file: Path
    cwd: str
    last_record: str | None = None
    clock: float = field(default_factory=time.time)

    @staticmethod
    def start(home: Path, project: str, clock: float) -> "Session":
        folder = home / CLAUDE_FOLDER / f"-projects-{project}"
        folder.mkdir(parents=True, exist_ok=True)
        return Session(folder / f"{new_id()}.jsonl", f"/projects/{project}", clock=clock)

    @staticmethod
    def resume(file: Path) -> "Session":
        """Continues from the last message, so that a new turn is not taken for a rewind."""
        session = Session(file, "/projects/bench")
        with file.open("rb") as lines:
            for line in lines:
                try:
                    record = json.loads(line)
                    if record["type"] in ("user", "assistant") and not record.get("isSidechain"):
                        session.last_record, session.cwd = record["uuid"], record["cwd"]
                except (ValueError, KeyError, TypeError):
                    continue
            is_torn = lines.tell() > 0 and not line.endswith(b"\n")
        if is_torn:
            session.append("\n")
        return session

    def record(self, role: str, content: object) -> str:
        parent, self.last_record = self.last_record, new_id()
        self.clock += 1
        message = {"role": role, "content": content}
        if role == "assistant":
            message |= {"id": f"msg_{self.last_record}", "type": "message", "model": "claude-opus-4-6"}
        record = {
            "parentUuid": parent,
            "isSidechain": False,
            "type": role,
            "message": message,
            "uuid": self.last_record,
            "timestamp": datetime.fromtimestamp(self.clock, UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "cwd": self.cwd,
            "sessionId": self.file.stem,
        }
        return json.dumps(record, separators=(",", ":")) + "\n"

    def turn(self, prompt: str, response: str, tool_output: str | None = None) -> str:
        lines = [self.record("user", prompt)]
        if tool_output is not None:
            call = f"toolu_{new_id()}"
            use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": "make"}}
            lines.append(self.record("assistant", [use]))
            lines.append(self.record("user", [{"type": "tool_result", "tool_use_id": call, "content": tool_output}]))
        lines.append(self.record("assistant", [{"type": "text", "text": response}]))
        return "".join(lines)

    def marked_turn(self) -> tuple[str, str]:
        """A word found nowhere else, and a turn whose prompt starts with it."""
        marker = f"marker{uuid.uuid4().hex[:12]}"
        return marker, self.turn(f"{marker} needs another look.", "It holds up.")

    def append(self, lines: str) -> None:
        with self.file.open("a", encoding="utf-8") as file:
            file.write(lines)
