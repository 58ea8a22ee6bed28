"""How soon things appear in Chromium."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from ..process import Command
from ..sampling import interleaved
from ..server import Server, wait_until
from ..table import Row, at_most, duration, faster
from ..tools import AGENTSVIEW, RECALL, REPOSITORY, on_path
from ..transcripts import Session
from ..workbench import Workbench

LIST, SESSION, NEW_TURN = "List on screen", "Largest session on screen", "New turn on screen"
LIVE = ".app.hydrated"
LIST_SELECTORS = {RECALL: [".row", LIVE], AGENTSVIEW: [".session-item"]}
SESSION_SELECTORS = {RECALL: [".turn", LIVE], AGENTSVIEW: [".message"]}


def measure(bench: Workbench) -> Iterator[Row]:
    if not (on_path("node") and on_path("chromium") and (REPOSITORY / "e2e/node_modules/@playwright/test").is_dir()):
        bench.notes.append("The rows on screen are skipped: they need node, chromium and `npm --prefix e2e ci`.")
        yield from map(Row, (LIST, SESSION, NEW_TURN))
        return
    yield from page_load(bench, LIST, {RECALL: "/", AGENTSVIEW: "/"}, LIST_SELECTORS, 10)
    if not (file := bench.corpus.largest_session):
        yield from (Row(title, verdict="needs a Claude Code session") for title in (SESSION, NEW_TURN))
        return
    paths = {RECALL: f"/session/{file.stem}", AGENTSVIEW: f"/sessions/{file.stem}"}
    yield from page_load(bench, SESSION, paths, SESSION_SELECTORS, 5)
    yield new_turn(bench, file)


def browse(bench: Workbench, **job: object) -> Any:
    argv = [str(on_path("node")), str(REPOSITORY / "bench/screen.mjs")]
    # Chromium's launcher is often a shell script, with helpers of its own.
    variables = {"PATH": os.environ["PATH"]}
    return Command(argv, bench.home, variables, json.dumps({"chromium": str(on_path("chromium")), **job})).json()


def visit(server: Server, path: str, selectors: list[str]) -> dict[str, object]:
    link = f"{path}?token={server.token}" if server.token else path
    return {"url": server.url(link), "hasToken": bool(server.token), "selectors": selectors}


def page_load(
    bench: Workbench, title: str, paths: dict[str, str], selectors: dict[str, list[str]], times: int
) -> Iterator[Row]:
    servers = bench.servers()
    one_round = [visit(server, paths[name], selectors[name]) for name, server in servers.items()]
    # A new browser's first page pays for its start, so one visit is thrown away.
    seconds = browse(bench, visits=one_round[:1] + one_round * bench.options.runs)[1:]
    by_tool = {name: seconds[index :: len(servers)] for index, name in enumerate(servers)}
    yield faster(title, {name: median(run[0] for run in runs) for name, runs in by_tool.items()}, times, AGENTSVIEW)
    yield Row(f"{title}, and live", {RECALL: duration(median(run[1] for run in by_tool[RECALL]))}, verdict="")


def new_turn(bench: Workbench, file: Path) -> Row:
    """One server at a time, since both would set to work on the same write."""
    session, runs = Session.resume(file), bench.options.runs
    figures = {}
    bench.stop_server(RECALL)
    if peer := bench.running.get(AGENTSVIEW):
        figures = interleaved(runs, {AGENTSVIEW: lambda: seconds_until_searchable(peer, session)}, warm_up=False)
        bench.stop_server(AGENTSVIEW)
        bench.notes.append("agentsview's new turn is timed until its search finds it, without a browser.")
    turns = [{"marker": marker, "lines": lines} for marker, lines in (session.marked_turn() for _ in range(runs))]
    page = visit(bench.server(bench.recall), "/", LIST_SELECTORS[RECALL])
    figures[RECALL] = median(browse(bench, arrivals={"visit": page, "file": str(file), "turns": turns}))
    return at_most(NEW_TURN, figures, 0.5, duration)


def seconds_until_searchable(server: Server, session: Session) -> float:
    server.settle()
    marker, lines = session.marked_turn()
    started = time.perf_counter()
    session.append(lines)
    wait_until(lambda: server.search(marker)[1] > 0, f"{server.name} to find a new turn")
    return time.perf_counter() - started
