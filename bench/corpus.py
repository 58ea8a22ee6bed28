"""A scratch copy of a history, and what to look for in it."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import Failure

CLAUDE_FOLDER = ".claude/projects"
TRANSCRIPT_FOLDERS = (CLAUDE_FOLDER, ".codex/sessions", ".codex/archived_sessions", ".pi/agent/sessions")
OUTPUT_PLACES = ("output", "large output")


@dataclass(frozen=True)
class Needle:
    query: str
    is_in_output: bool
    # A session's id, and the turn's position in it from 0.
    places: list[tuple[str, int]]


@dataclass(frozen=True)
class Corpus:
    home: Path
    size: int
    rare_word: str
    common_word: str
    output_word: str
    # Always Claude Code's, which is the format that every tool reads.
    largest_session: Path | None
    needles: list[Needle]

    @staticmethod
    def copy(source: Path, home: Path) -> "Corpus":
        for file in files(source):
            copy = home / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            # Links are followed, so that no write to the copy can reach an original.
            shutil.copy2(file, copy)
            copy.chmod(0o600)
        if not (size := size_of(home)):
            raise Failure(f"{source} has no transcripts in {', '.join(TRANSCRIPT_FOLDERS)}")
        # Otherwise the first import would pay for writing the copy.
        os.sync()
        largest = max((home / CLAUDE_FOLDER).glob("*/*.jsonl"), key=lambda file: file.stat().st_size, default=None)
        if not (source / "manifest.json").is_file():
            rare, common = pick_words(home)
            return Corpus(home, size, rare, common, pick_output_word(home) or rare, largest, [])
        manifest = json.loads((source / "manifest.json").read_bytes())
        words = {query["kind"]: query["query"] for query in manifest["queries"]}
        needles = [
            Needle(query["query"], query["where"] in OUTPUT_PLACES, [(h["session"], h["turn"]) for h in query["hits"]])
            for query in manifest["queries"]
            if "hits" in query
        ]
        giant = (home / manifest["giant_session"]["file"]).resolve()
        if giant.is_relative_to(home / CLAUDE_FOLDER):
            largest = giant
        output_word = words["word only in tool output"]
        return Corpus(home, size, words["rare word"], words["common word"], output_word, largest, needles)


def folders(home: Path) -> list[Path]:
    return [home / name for name in TRANSCRIPT_FOLDERS if (home / name).is_dir()]


def files(home: Path) -> Iterator[Path]:
    for folder in folders(home):
        yield from (file for file in sorted(folder.rglob("*")) if file.is_file())


def size_of(home: Path) -> int:
    return sum(file.stat().st_size for file in files(home))


def warm(home: Path) -> None:
    """Reads it all once, so that it starts in the page cache as a fresh copy does."""
    for file in files(home):
        with file.open("rb") as content:
            while content.read(1 << 20):
                pass


def link(source: Path, home: Path) -> None:
    """Lays out a home whose transcripts stay where they are, for a run that only reads."""
    for folder in folders(source):
        alias = home / folder.relative_to(source)
        alias.parent.mkdir(parents=True, exist_ok=True)
        alias.symlink_to(folder)


def spoken_text(line: bytes) -> str:
    """What the person or the agent said in a record of any of the three formats."""
    try:
        record: Any = json.loads(line)
        message = record.get("message") or record["payload"]
        if message["role"] not in ("user", "assistant") or record.get("isMeta"):
            return ""
        content = message["content"]
        return content if isinstance(content, str) else " ".join(block.get("text", "") for block in content)
    except (ValueError, KeyError, TypeError, AttributeError):
        return ""


def pick_words(home: Path) -> tuple[str, str]:
    """A rare and a common word, from the openings of a sample of transcripts."""
    transcripts = [file for file in files(home) if file.suffix == ".jsonl"]
    counts: Counter[str] = Counter()
    for file in transcripts[:: len(transcripts) // 200 + 1]:
        with file.open("rb") as opened:
            for line in opened.read(256_000).splitlines():
                # Shorter words may be stop words to one tool and not to another.
                counts.update(set(re.findall(r"(?<!\S)[^\W\d_]{5,20}(?!\S)", spoken_text(line).lower())))
    if not counts:
        raise Failure("the transcripts hold no words to search for")
    return min(counts, key=lambda word: (counts[word], -len(word))), counts.most_common(1)[0][0]


def tool_output(line: bytes) -> str:
    """What a tool printed, in a record of Claude Code's."""
    try:
        return str(json.loads(line)["toolUseResult"]["stdout"])
    except (ValueError, KeyError, TypeError):
        return ""


def pick_output_word(home: Path) -> str | None:
    """Of the words that only one command of a sample printed, the one in the middle of the alphabet."""
    transcripts = sorted((home / CLAUDE_FOLDER).glob("*/*.jsonl"))
    printed: Counter[str] = Counter()
    for file in transcripts[:: len(transcripts) // 50 + 1]:
        for line in file.read_bytes().splitlines():
            printed.update(set(re.findall(r"(?<!\S)[a-z]{10,20}(?!\S)", tool_output(line))))
    # Each is also looked for in all that was said, in the whole history.
    unsaid = {word for word, count in printed.items() if count == 1}
    for file in files(home):
        for line in file.read_bytes().splitlines():
            unsaid.difference_update(re.findall("[a-z]+", spoken_text(line).lower()))
    return sorted(unsaid)[len(unsaid) // 2] if unsaid else None
