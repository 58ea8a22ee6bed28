"""Agents that rewrite their history, or keep it in a database."""

import gzip
import json
import os
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median

from ..process import Failure
from ..sampling import interleaved
from ..table import Row, at_most, duration, megabytes, verdict
from ..tools import RECALL
from ..transcripts import Vocabulary
from ..workbench import Workbench
from .imports import folder_size

REWRITES = 200
WORDS_PER_ANSWER = 700
CHATS = 2_000
TURNS_PER_CHAT = 25
WORDS_PER_BUBBLE = 2_500
BLOBS = 100_000
BLOB_BYTES = 10_000
EDITOR_DATABASE = ".config/Cursor/User/globalStorage/state.vscdb"
SINCE = 1_790_000_000_000
PLAIN_AGENTS = ("claude", "codex", "pi")


def measure(bench: Workbench) -> Iterator[Row]:
    yield nothing_new(bench)
    with bench.other_home() as home:
        yield rewritten_session(bench, home)
    with bench.other_home() as home:
        yield from editor_database(bench, home)


def nothing_new(bench: Workbench) -> Row:
    recall = bench.imported(bench.recall)
    known = {root["agent"] for root in recall.command(bench.home, "config", "--json").json()["sources"]}
    settings = bench.home / recall.store / "config.toml"

    def import_skipping(agents: set[str]) -> float:
        settings.write_text(f"skip_agents = {json.dumps(sorted(agents))}\n")
        seconds = recall.importing(bench.home).seconds()
        settings.unlink()
        return seconds

    imports = {"all": lambda: import_skipping(set()), "three": lambda: import_skipping(known - set(PLAIN_AGENTS))}
    times = interleaved(bench.options.quick_runs, imports)
    ratio = times["all"] / times["three"]
    beside = f"{ratio:.2f}× the time with three agents"
    return Row("Import, nothing new", {RECALL: duration(times["all"])}, beside, "≤ 1.1×", verdict(ratio <= 1.1))


def rewritten_session(bench: Workbench, home: Path) -> Row:
    """Gemini CLI's older format is one JSON document, which it saves whole after every message."""
    file = home / ".gemini/tmp/shop/chats/session-2026-05-01T10-00-s1.json"
    file.parent.mkdir(parents=True)
    (file.parents[1] / ".project_root").write_text("/work/shop")
    words = Vocabulary()
    messages: list[dict[str, str]] = []
    for number in range(REWRITES):
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(SINCE / 1000 + number * 60))
        messages.append({"id": f"u{number}", "timestamp": at, "type": "user", "content": words.text(20)})
        messages.append(
            {"id": f"a{number}", "timestamp": at, "type": "gemini", "content": words.text(WORDS_PER_ANSWER)}
        )
        file.write_text(json.dumps({"sessionId": "s1", "lastUpdated": at, "messages": messages}, indent=2))
        bench.recall.importing(home).run()
    expect_turns(bench, home, REWRITES)

    archived = folder_size(home / bench.recall.store / "archive")
    ratio = archived / len(gzip.compress(file.read_bytes(), compresslevel=6))
    title = f"A {megabytes(file.stat().st_size)} session, rewritten {REWRITES} times"
    return Row(title, {RECALL: f"{archived / 1000:.0f} KB"}, f"{ratio:.2f}× one gzip", "≤ 2×", verdict(ratio <= 2))


def expect_turns(bench: Workbench, home: Path, expected: int) -> None:
    found = bench.recall.command(home, "stats", "--json").json()["turns"]
    if found != expected:
        raise Failure(f"Recall has {found} turns of {expected}")


class Editor:
    """Writes chats as Cursor does."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True)
        self.database = sqlite3.connect(path)
        self.database.execute("PRAGMA journal_mode = WAL")
        for table in ("ItemTable", "cursorDiskKV"):
            self.database.execute(f"CREATE TABLE {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        self.words = Vocabulary()
        # Making a gigabyte of words would take longer than all the rest.
        self.answers = [self.words.text(WORDS_PER_BUBBLE) for _ in range(100)]

    def put(self, key: str, value: str | bytes) -> None:
        self.database.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, value))

    def add_turn(self, chat: int, turn: int) -> None:
        texts = {1: self.words.text(20), 2: self.answers[(chat + turn) % len(self.answers)]}
        for speaker, text in texts.items():
            name = f"{chat}-{turn}-{speaker}"
            self.put(f"bubbleId:chat{chat}:{name}", json.dumps({"bubbleId": name, "type": speaker, "text": text}))

    def save_chat(self, chat: int, turns: int) -> None:
        headers = [{"bubbleId": f"{chat}-{turn}-{speaker}"} for turn in range(turns) for speaker in (1, 2)]
        row = {
            "composerId": f"chat{chat}",
            "createdAt": SINCE + chat * 60_000,
            "workspaceIdentifier": {"uri": {"fsPath": "/work/shop"}},
            "fullConversationHeadersOnly": headers,
        }
        self.put(f"composerData:chat{chat}", json.dumps(row))

    def fill(self) -> None:
        for chat in range(CHATS):
            for turn in range(TURNS_PER_CHAT):
                self.add_turn(chat, turn)
            self.save_chat(chat, TURNS_PER_CHAT)
        for number in range(BLOBS):
            self.put(f"agentKv:blob:{number}", os.urandom(BLOB_BYTES))
        self.database.commit()
        self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def time_a_write(self) -> float:
        started = time.perf_counter()
        self.database.execute("INSERT INTO ItemTable VALUES ('layout', ?)", (str(started),))
        self.database.commit()
        return time.perf_counter() - started

    def close(self) -> None:
        self.database.close()


def editor_database(bench: Workbench, home: Path) -> Iterator[Row]:
    path = home / EDITOR_DATABASE
    importing = bench.recall.importing(home)
    with closing(Editor(path)) as editor, ThreadPoolExecutor() as background:
        editor.fill()
        os.sync()
        title = f"An editor's database of {megabytes(path.stat().st_size)}"
        yield Row(f"{title}, first import", {RECALL: duration(importing.seconds())}, verdict="")
        turns = count(TURNS_PER_CHAT)

        def change_one_chat() -> None:
            turn = next(turns)
            editor.add_turn(0, turn)
            editor.save_chat(0, turn + 1)
            editor.database.commit()

        sweeps = []
        for _ in range(bench.options.quick_runs):
            change_one_chat()
            sweeps.append(importing.seconds())
        yield at_most(f"{title}, one chat changed", {RECALL: median(sweeps)}, 0.3, duration)

        change_one_chat()
        sweep = background.submit(importing.run)
        writes = [editor.time_a_write()]
        while not sweep.done():
            writes.append(editor.time_a_write())
        sweep.result()
        yield at_most("The editor's slowest write during that sweep", {RECALL: max(writes)}, 0.1, duration)
    expect_turns(bench, home, (CHATS - 1) * TURNS_PER_CHAT + next(turns))
