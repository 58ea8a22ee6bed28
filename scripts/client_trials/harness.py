"""What every trial needs: a scratch home, a client in it, and a model that answers by script."""

import json
import os
import re
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import Stuck, eventually, run

DOWNLOAD_SECONDS = 900


@dataclass(frozen=True)
class Agent:
    name: str
    folder: str
    transcripts: str
    headless_arguments: tuple[str, ...]
    continue_arguments: tuple[str, ...]
    # Set for an agent that is kept in journals: the name under which its model sees Recall's search.
    search_tool: str | None = None


AGENTS = {
    agent.name: agent
    for agent in (
        Agent("claude", ".claude", "projects", ("-p",), ("--continue",)),
        Agent("codex", ".codex", "sessions", ("exec", "--skip-git-repo-check"), ("resume", "--last")),
        Agent("pi", ".pi/agent", "sessions", ("-p",), ("--continue",)),
        Agent("opencode", ".local/share/opencode", "", ("run",), ("--continue",), "recall_search"),
        Agent("gemini", ".gemini", "tmp", ("-y", "-p"), ("--resume", "latest"), "mcp_recall_search"),
        Agent("copilot", ".copilot", "session-state", ("--allow-all", "-p"), ("--continue",), "recall-search"),
        Agent("qwen", ".qwen", "projects", ("-y", "-p"), ("--continue",), "mcp__recall__search"),
        Agent("kimi", ".kimi-code", "sessions", ("-p",), ("--continue",), "mcp__recall__search"),
        Agent("crush", ".local/share/crush", "", ("run", "-q"), (), "mcp_recall_search"),
    )
}


@dataclass(frozen=True)
class Exchange:
    prompt: str
    response: str
    times: int = 1

    def rule(self, *calls: object) -> object:
        """For the model's script: it makes the calls one by one, then responds."""
        return {"match": self.prompt, "steps": [*calls, {"say": self.response}]}


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0

    def check(self, agent: Agent, claim: str, holds: bool, seen: object = "") -> None:
        print(f"{'ok  ' if holds else 'FAIL'} {agent.name}: {claim}", flush=True)
        if holds:
            self.passed += 1
        else:
            self.failed += 1
            print("".join(f"       {line}\n" for line in str(seen).splitlines() if line.strip()), end="", flush=True)


class Trial(ABC):
    """One feature with one agent, in a home of its own."""

    def __init__(self, agent: Agent, clients: Path, programs: Path, scratch: Path, tally: Tally) -> None:
        self.agent = agent
        self.clients = clients
        self.programs = programs
        self.scratch = scratch
        self.tally = tally
        self.home = scratch / "home"
        self.data = self.home / ".local/share/recall"
        self.cwd = self.home / "app"
        self.folder = self.home / agent.folder
        self.script = scratch / "script.json"
        self.requests = scratch / "requests.jsonl"
        passed_on = re.compile(r"RECALL_(CLIENT_CACHE|ALLOW_HOST_NETWORK|[A-Z]+_VERSION)")
        self.client_environment = {
            "RECALL_CLIENT_CACHE": str(Path(tempfile.gettempdir()) / f"recall-clients-{os.getuid()}"),
            **{name: value for name, value in os.environ.items() if passed_on.fullmatch(name) and value},
            # This interpreter goes first, as a version manager's shim may not work without its home.
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin", "/sbin"]),
            # run-client refuses to give a client the home that it has itself.
            "HOME": str(scratch),
            "LANG": "C.UTF-8",
        }

    @abstractmethod
    def perform(self) -> None: ...

    def check(self, claim: str, holds: bool, seen: object = "") -> None:
        self.tally.check(self.agent, claim, holds, seen)

    def recall(self, *arguments: str, statuses: tuple[int, ...] = (0,), first_on_path: Path | None = None) -> str:
        path = f"{first_on_path}{os.pathsep}{os.defpath}" if first_on_path else os.defpath
        environment = {"HOME": str(self.home), "TMPDIR": str(self.scratch), "PATH": path, "LANG": "C.UTF-8"}
        return run([str(self.programs / "recall"), *arguments], environment, statuses=statuses)

    def json(self, *arguments: str) -> Any:
        return json.loads(self.recall("--json", *arguments))

    def turns(self) -> list[Any]:
        """Oldest first, after a whole sweep."""
        self.wait_for_hook()
        self.recall("import")
        return list(reversed(self.json("prompts", "--limit", "0")))

    def client(self, *arguments: str) -> list[str]:
        options = {"--home": self.home, "--cwd": self.cwd, "--script": self.script, "--log": self.requests}
        words = [str(word) for option in options.items() for word in option]
        return [str(self.clients / "run-client"), self.agent.name, *words, "--", *arguments]

    def set_up(self, rules: Iterable[object], *install_options: str) -> None:
        self.script.write_text(json.dumps(list(rules)))
        self.folder.mkdir(parents=True)
        self.download_client()
        self.recall("install", "--no-service", *install_options)

    def allow_time(self) -> None:
        """A debug build on a busy machine can miss memory's usual deadline."""
        config = self.data / "config.toml"
        config.write_text(config.read_text().replace("[memory]", "[memory]\ndeadline_ms = 4000"))

    def download_client(self) -> None:
        # Only npm and micromamba see these: they need the way to their registries.
        network = re.compile(r"npm_config_.*|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|.*SSL_.*|CONDA.*", re.IGNORECASE)
        settings = {name: value for name, value in os.environ.items() if network.fullmatch(name)}
        if not any(name.lower() == "npm_config_userconfig" for name in settings):
            settings["npm_config_userconfig"] = str(Path.home() / ".npmrc")
        run(self.client("--version"), settings | self.client_environment, seconds=DOWNLOAD_SECONDS)

    def headless(self, *arguments: str) -> list[str]:
        """Runs the client, and returns the JSON of each request that the model got meanwhile."""
        # The capture trial goes through Codex's question about hooks, which takes a terminal.
        trust = ["--dangerously-bypass-hook-trust"] if self.agent.name == "codex" else []
        return self.requests_of(*self.agent.headless_arguments, *trust, *arguments)

    def requests_of(self, *arguments: str) -> list[str]:
        self.requests.unlink(missing_ok=True)
        run(self.client(*arguments), self.client_environment)
        lines = self.requests.read_text(encoding="utf-8").split("\n")
        bodies = [json.dumps(json.loads(line)["body"], ensure_ascii=False) for line in lines if line]
        if not bodies:
            raise Stuck(f"the model got no request for {arguments}")
        return bodies

    def converse(self, first: Exchange, *rest: Exchange) -> None:
        self.headless(first.prompt)
        for exchange in rest:
            self.headless(*self.agent.continue_arguments, exchange.prompt)

    def transcripts(self) -> list[Path]:
        return list((self.folder / self.agent.transcripts).rglob("*.jsonl"))

    def delete_history(self) -> None:
        if not self.transcripts():
            raise Stuck(f"there is no transcript to delete in {self.folder / self.agent.transcripts}")
        self.wait_for_hook()
        shutil.rmtree(self.folder / self.agent.transcripts)
        (self.folder / "history.jsonl").unlink(missing_ok=True)

    def wait_for_hook(self) -> None:
        # On a busy machine, the hook's archiving outlasts the client.
        if not eventually(lambda: not self.is_hook_running()):
            raise Stuck("the hook was still running long after the client had exited")

    def is_hook_running(self) -> bool:
        hook = self.data / "bin/recall-hook"
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if (process / "exe").readlink() == hook:
                    return True
            except OSError:
                continue
        return False
