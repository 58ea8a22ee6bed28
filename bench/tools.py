"""Where each tool is, and how it is asked to do the same job."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from .process import Command, Failure

RECALL, CLAUDE_VAULT, AGENTSVIEW, RG = "Recall", "claude-vault", "agentsview", "rg"
REPOSITORY = Path(__file__).resolve().parent.parent
PAGE = 20
AGENTSVIEW_OFFLINE = {"DO_NOT_TRACK": "1", "AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
AGENTSVIEW_EVERY_SESSION = ("--include-children", "--include-one-shot", "--include-automated")


@dataclass(frozen=True)
class Tool:
    name: str
    program: Path
    store: str
    import_arguments: tuple[str, ...] = ("import",)
    search_arguments: tuple[str, ...] = ("search",)
    variables: dict[str, str] = field(default_factory=dict)
    import_variables: dict[str, str] = field(default_factory=dict)

    def command(self, home: Path, *arguments: str) -> Command:
        return Command([str(self.program), *arguments], home, self.variables)

    def importing(self, home: Path) -> Command:
        return Command([str(self.program), *self.import_arguments], home, self.variables | self.import_variables)

    def searching(self, home: Path, query: str, *flags: str, limit: int = PAGE) -> Command:
        return self.command(home, *self.search_arguments, "--json", "--limit", str(limit), *flags, query)


def on_path(name: str) -> Path | None:
    found = shutil.which(name)
    return Path(found).absolute() if found else None


def find_recall() -> Tool:
    folder = Path(os.environ.get("RECALL_BIN") or REPOSITORY / "target/release").absolute()
    for name in ("recall", "recall-hook"):
        if not os.access(folder / name, os.X_OK):
            raise Failure(f"{folder} has no {name}; run `cargo build --release`, or set RECALL_BIN")
    return Tool(RECALL, folder / "recall", ".local/share/recall")


def find_peers(is_isolated: bool) -> tuple[list[Tool], list[str]]:
    """The peers that can run, and a line for each tool that cannot."""
    found = {name: on_path(name) for name in (CLAUDE_VAULT, AGENTSVIEW, RG)}
    notes = [f"{name} is skipped: it is not on PATH." for name, program in found.items() if not program]
    peers = []
    if program := found[CLAUDE_VAULT]:
        peers.append(Tool(CLAUDE_VAULT, program, ".local/share/claude-vault"))
    if not is_isolated:
        notes.append("`unshare -rn` is unavailable, so agentsview, which reaches for the network, is skipped.")
    elif program := found[AGENTSVIEW]:
        search = ("session", "search", *AGENTSVIEW_EVERY_SESSION)
        # Otherwise `sync` leaves a server behind.
        alone = {"AGENTSVIEW_NO_DAEMON": "1"}
        peers.append(Tool(AGENTSVIEW, program, ".agentsview", ("sync",), search, AGENTSVIEW_OFFLINE, alone))
    return peers, notes
