"""The command line."""

import argparse
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    corpus: Path
    groups: list[str]
    runs: int
    idle_seconds: int
    large: Path | None
    sessions: int | None
    short_turns: int | None
    huge_megabytes: int | None
    model: Path | None
    sync: bool

    @property
    def quick_runs(self) -> int:
        """What takes milliseconds is noisier, and cheap to repeat."""
        return 3 * self.runs


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse(groups: list[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench",
        description="Measure Recall beside claude-vault, agentsview and rg, and print a Markdown table. Linux only.",
        epilog="Recall's binaries come from $RECALL_BIN (default target/release), and the other tools from PATH. "
        "Scratch files go to $TMPDIR. The exit status is 1 if something could not run; a missed target is 0.",
    )
    add = parser.add_argument
    add("corpus", type=folder, help="a folder laid out as a home; it is copied, never changed")
    add("--only", metavar="GROUP,…", help=f"run only these of: {', '.join(groups)}")
    add("--runs", type=positive, default=3, metavar="N", help="runs per figure; quick ones get 3N (default 3)")
    add("--idle-seconds", type=positive, default=60, metavar="N", help="how long to watch idle servers (default 60)")
    add("--large", type=folder, metavar="FOLDER", help="also measure growth on this larger corpus, read in place")
    add("--sessions", type=positive, metavar="N", help="also measure N generated sessions, such as 20000")
    add("--short-turns", type=positive, metavar="N", help="also measure latency on N generated turns, such as 300000")
    add("--huge", action="store_true", help="also measure memory on a huge transcript and on a 64 MB line")
    add("--huge-mb", type=positive, default=2000, metavar="N", help="the huge transcript's size (default 2000)")
    add("--model", type=folder, metavar="FOLDER", help="also measure search by meaning, with the model in this folder")
    add("--sync", action="store_true", help="also measure sync through a folder, and through S3 if `weed` is on PATH")
    given = parser.parse_args()
    wanted = given.only.split(",") if given.only else groups
    if unknown := [name for name in wanted if name not in groups]:
        parser.error(f"no group is called {unknown[0]!r}; choose from {', '.join(groups)}")
    return Options(
        corpus=given.corpus,
        groups=[name for name in groups if name in wanted],
        runs=given.runs,
        idle_seconds=given.idle_seconds,
        large=given.large,
        sessions=given.sessions,
        short_turns=given.short_turns,
        huge_megabytes=given.huge_mb if given.huge else None,
        model=given.model,
        sync=given.sync,
    )
