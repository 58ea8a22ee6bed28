"""What the groups share. Imports and servers are made on first use, so any group can run alone."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .corpus import Corpus
from .options import Options
from .process import Cost
from .server import Server
from .tools import CLAUDE_VAULT, RECALL, Tool


@dataclass
class Workbench:
    options: Options
    scratch: Path
    corpus: Corpus
    recall: Tool
    peers: list[Tool]
    notes: list[str]
    imports: dict[str, list[Cost]] = field(default_factory=dict)
    running: dict[str, Server] = field(default_factory=dict)

    @property
    def home(self) -> Path:
        return self.corpus.home

    @property
    def tools(self) -> list[Tool]:
        return [self.recall, *self.peers]

    def import_afresh(self, tool: Tool) -> None:
        self.stop_server(tool.name)
        shutil.rmtree(self.home / tool.store, ignore_errors=True)
        # No tool pays for the writes that another left pending.
        os.sync()
        cost = tool.importing(self.home).cost()
        self.imports.setdefault(tool.name, []).append(cost)

    def imported(self, tool: Tool) -> Tool:
        if tool.name not in self.imports:
            self.import_afresh(tool)
        return tool

    def first_import(self, tool: Tool) -> Cost:
        """A peer's takes too long to repeat; Recall's is the median of several."""
        while len(self.imports.get(tool.name, [])) < (self.options.runs if tool.name == RECALL else 1):
            self.import_afresh(tool)
        costs = self.imports[tool.name]
        return Cost(median(cost.seconds for cost in costs), median(cost.peak_bytes for cost in costs))

    def server(self, tool: Tool) -> Server:
        if tool.name not in self.running:
            self.running[tool.name] = Server(self.imported(tool), self.home)
        return self.running[tool.name]

    def servers(self) -> dict[str, Server]:
        return {tool.name: self.server(tool) for tool in self.tools if tool.name != CLAUDE_VAULT}

    def ready_to_search(self) -> None:
        """agentsview's command line asks its server, and would otherwise start one that outlives the run."""
        for tool in self.tools:
            self.imported(tool)
            if tool.name not in (RECALL, CLAUDE_VAULT):
                self.server(tool)

    def stop_server(self, name: str) -> None:
        if server := self.running.pop(name, None):
            server.close()

    @contextmanager
    def other_home(self) -> Iterator[Path]:
        """An empty home, on a machine where none of our servers runs."""
        self.close()
        home = self.scratch / "other-home"
        home.mkdir()
        try:
            yield home
        finally:
            shutil.rmtree(home)

    def close(self) -> None:
        for name in list(self.running):
            self.stop_server(name)
