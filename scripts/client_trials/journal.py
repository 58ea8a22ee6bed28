"""An agent that is kept in journals: its prompts are found, it can search, and a deleted session resumes."""

import json
import shlex
import shutil
from pathlib import Path

from .harness import Exchange, Trial

FIRST = Exchange("Why does the invoice rounding drift by half a cent in the ledger", "Bankers rounding cures it.")
SEARCH = Exchange("Look that up", "I looked.")
REMINDED = Exchange("Tell me again why the invoice rounding would drift in the ledger", "As before.")
RESTORED = Exchange("Where did we stop", "At the rounding.")
FORGOTTEN = Exchange("Sum up what is left", "Little is left.")
WITHOUT_HOOK = ("kimi", "crush")
DELEGATED = "Count the ledgers"


class Journal(Trial):
    def perform(self) -> None:
        search = {"tool": [self.agent.search_tool, {"query": "bankers"}]}
        rules = [
            FIRST.rule({"bash": "cat missing.txt"}, {"agent": DELEGATED}),
            {"match": DELEGATED, "steps": [{"say": "There are two."}]},
            SEARCH.rule(search),
            *(exchange.rule() for exchange in (REMINDED, RESTORED, FORGOTTEN)),
        ]
        # The latest prompt decides, though what Recall adds to it may quote an earlier one.
        self.set_up(reversed(rules), "--memory")
        self.allow_time()

        self.say(FIRST)
        self.expect_turns("a prompt is listed once", FIRST)
        hits = self.json("search", "bankers")
        self.check("it is found by its answer", [hit["agent"] for hit in hits] == [self.agent.name], hits)
        steps = self.json("show", hits[0]["id"])["segments"]
        failed = [step for step in steps if step["kind"] == "tool_use" and step["is_error"]]
        self.check("its failed command is marked", any("missing.txt" in step["body"] for step in failed), steps)
        self.check(
            "its subagent's work is inside it", any("There are two." in str(step.get("segments")) for step in steps)
        )

        requests = self.say(SEARCH)
        self.check("an MCP search reaches the model", any(hits[0]["id"][:8] in request for request in requests))
        if self.agent.name not in WITHOUT_HOOK:
            self.check("the hook's lead reaches the model", any(FIRST.response in body for body in self.say(REMINDED)))
            self.expect_turns("the hook adds no turn", FIRST, SEARCH, REMINDED)
        # Crush has no importer.
        if self.agent.name != "crush":
            self.restore_and_resume(hits[0]["id"])

    def say(self, exchange: Exchange, *options: str) -> list[str]:
        # The prompt must follow its flag. OpenCode would put quotes around an argument that has spaces.
        *start, last = self.agent.headless_arguments
        if last.startswith("-p"):
            return self.requests_of(*start, *options, last, exchange.prompt)
        return self.requests_of(*start, last, *options, *exchange.prompt.split())

    def expect_turns(self, claim: str, *exchanges: Exchange) -> None:
        listed = [turn["prompt"] for turn in self.turns()]
        self.check(claim, listed == [exchange.prompt for exchange in exchanges], listed)

    def restore_and_resume(self, first_id: str) -> None:
        before = [Exchange(turn["prompt"], "") for turn in self.turns()]
        requests = self.say(RESTORED, *self.delete_and_restore(first_id))
        self.check("restored, the model gets the earlier turn", any(self.has_answer(body, FIRST) for body in requests))
        self.expect_turns("restored, each turn is listed once", *before, RESTORED)

        self.recall("forget", "--yes", first_id)
        requests = self.say(FORGOTTEN, *self.delete_and_restore(self.turns()[-1]["id"]))
        self.check(
            "with a turn forgotten, the other resumes", any(self.has_answer(body, RESTORED) for body in requests)
        )
        self.check("the model gets nothing of the forgotten turn", not any(FIRST.prompt in body for body in requests))

    @staticmethod
    def has_answer(request: str, exchange: Exchange) -> bool:
        """As a message of its own, and not as a quotation in a lead."""
        return f'"{exchange.response}"' in request

    def delete_and_restore(self, turn_id: str) -> list[str]:
        """Returns the arguments of the command that resumes it."""
        self.wait_for_hook()
        if self.agent.transcripts:
            shutil.rmtree(self.folder / self.agent.transcripts)
        for database in self.folder.glob("*.db*"):
            database.unlink()
        answer = self.recall("--json", "restore", turn_id, first_on_path=self.stand_in())
        return list(json.loads(answer)["command"][1:])

    def stand_in(self) -> Path:
        """A folder whose program starts the real client in its sandbox, for `recall restore` to call."""
        program = self.scratch / "stand-ins" / self.agent.name
        program.parent.mkdir(exist_ok=True)
        settings = [f"{name}={value}" for name, value in self.client_environment.items()]
        program.write_text(f'#!/bin/sh\nexec env -i {shlex.join([*settings, *self.client()])} "$@"\n')
        program.chmod(0o755)
        return program.parent
