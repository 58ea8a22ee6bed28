"""A failing command brings its cure to the model, and a handoff starts the real agent."""

import shlex

from .harness import Exchange, Trial
from .memory import framed

WRONG, RIGHT = "ls --tall", "ls --size"
STUMBLE = Exchange("List the folder. Never delete the walrus notes.", "It is listed.")
AGAIN = Exchange("Show me what is there", "There it is.")
PERMISSIONS = {"claude": ["--allowedTools=Bash"], "codex": ["--sandbox=workspace-write"], "pi": []}


class Answers(Trial):
    def perform(self) -> None:
        self.set_up([STUMBLE.rule({"bash": WRONG}, {"bash": RIGHT}), AGAIN.rule({"bash": WRONG})], "--memory")
        self.allow_time()
        permissions = PERMISSIONS[self.agent.name]
        first = self.headless(*permissions, STUMBLE.prompt)[-1]
        self.check("an error with no known cure brings nothing", not framed("recall-cure", first))
        session = self.turns()[0]["session_id"]
        self.check_handoff(session)

        cure = framed("recall-cure", self.headless(*permissions, AGAIN.prompt)[-1])
        self.check("a failing command brings its cure to the model", RIGHT in cure, cure)
        listed = [turn["prompt"] for turn in self.turns()]
        self.check("the cure is no prompt", not any("recall-cure" in prompt for prompt in listed), listed)

    def check_handoff(self, session: str) -> None:
        """The program that Recall starts is a script that runs the real client, without a terminal."""
        launcher = self.scratch / "launchers" / self.agent.name
        launcher.parent.mkdir()
        variables = [f"{name}={value}" for name, value in self.client_environment.items()]
        client = ["env", "-i", *variables, *self.client(*self.agent.headless_arguments)]
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
        launcher.chmod(0o700)

        self.requests.unlink()
        self.recall("handoff", session, "--to", self.agent.name, first_on_path=launcher.parent)
        brief = framed("recall-handoff", self.requests.read_text(encoding="utf-8"))
        self.check("a handoff starts the agent with its brief", "- Never delete the walrus notes" in brief, brief)
