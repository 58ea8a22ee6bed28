"""How the commands that read a whole history grow with it."""

import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from ..process import Failure
from ..sampling import interleaved
from ..table import Row, duration
from ..transcripts import Session, Vocabulary, new_id
from ..workbench import Workbench
from .large import growth

SMALL = 4_000
LARGE = 10 * SMALL
MOST_GROWTH = 12
TURNS_PER_SESSION = 20
PROJECT = "observatory"
START = time.time() - 30 * 86_400

EXPORT = ("export", "--all")
HTML_EXPORT = ("export", "--all", "-f", "html")
FORGET = ("forget", "-p", PROJECT, "--yes")

Writer = Callable[[Path, int, Vocabulary], None]


def write_turns(session: Session, count: int, vocabulary: Vocabulary) -> None:
    turns = (session.turn(vocabulary.text(12), vocabulary.text(40), vocabulary.text(60)) for _ in range(count))
    session.append("".join(turns))


def one_session(home: Path, turns: int, vocabulary: Vocabulary) -> None:
    write_turns(Session.start(home, PROJECT, START), turns, vocabulary)


def many_sessions(home: Path, turns: int, vocabulary: Vocabulary) -> None:
    """Every other one is in the project that is forgotten."""
    for number in range(turns // TURNS_PER_SESSION):
        session = Session.start(home, (PROJECT, "workshop")[number % 2], START + 100 * number)
        write_turns(session, TURNS_PER_SESSION, vocabulary)


def one_turn(home: Path, calls: int, vocabulary: Vocabulary) -> None:
    session = Session.start(home, PROJECT, START)
    records = [session.record("user", vocabulary.text(12))]
    for _ in range(calls):
        call = new_id()
        use = {"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": vocabulary.text(1)}}
        result = {"type": "tool_result", "tool_use_id": call, "content": vocabulary.text(20)}
        records += [session.record("assistant", [use]), session.record("user", [result])]
    session.append("".join(records))


SHAPES: list[tuple[str, Writer, Mapping[str, tuple[str, ...]]]] = [
    ("turns in one session", one_session, {"export": EXPORT, "`secrets`": ("secrets",), "`forget`": FORGET}),
    ("turns in many sessions", many_sessions, {"export": EXPORT, "`secrets`": ("secrets",), "`forget`": FORGET}),
    ("tool calls in one turn", one_turn, {"HTML export": HTML_EXPORT}),
]


def measure(bench: Workbench) -> Iterator[Row]:
    for shape, write, commands in SHAPES:
        with bench.other_home() as top:
            homes = {"small": top / "small", "large": top / "large"}
            for home, size in zip(homes.values(), (SMALL, LARGE), strict=True):
                write(home, size, Vocabulary())
                bench.recall.importing(home).run()
                shutil.copytree(home / bench.recall.store, home / "imported")
            for title, arguments in commands.items():
                runs = {name: partial(seconds, bench, home, arguments) for name, home in homes.items()}
                times = interleaved(bench.options.runs, runs, warm_up=False)
                yield growth(f"{LARGE:,} {shape}, {title}", times["small"], times["large"], MOST_GROWTH, duration)


def seconds(bench: Workbench, home: Path, arguments: tuple[str, ...]) -> float:
    def count_turns() -> int:
        return int(bench.recall.command(home, "stats", "--json").json()["turns"])

    before = count_turns()
    taken = bench.recall.command(home, *arguments).seconds()
    if arguments == FORGET:
        if count_turns() > before / 2:
            raise Failure("`forget` left turns of the project")
        shutil.rmtree(home / bench.recall.store)
        shutil.copytree(home / "imported", home / bench.recall.store)
    return taken
