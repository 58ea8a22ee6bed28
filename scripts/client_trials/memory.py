"""The past reaches the model, asked and unasked, and what it was handed never becomes history itself."""

import os
import re
import shlex

from .harness import Exchange, Trial

# Three turns of one session, each of which can reach the model in one way only.
LEAD = Exchange("Why does the invoice exporter drop the last ledger row?", "The paginator stops a page early.")
SOUGHT = Exchange("Which harbour does the ferry timetable assume?", "It assumes Valparaiso throughout.")
LATEST = Exchange("Please tidy up the wording on the onboarding screens", "Two screens still say gizmo.")
ASKING = Exchange("The invoice exporter seems to drop the last ledger row again", "Same cause as before.")

QUERY = "harbour timetable"
FRUITLESS_QUERY = "zanzibar"
SHELL_QUERY = "onboarding screens"
# Its output is in the transcript, and not in the command.
CONTROL_COMMAND, CONTROL_OUTPUT = "printf 'marma%s' lade", "marmalade"
SKILL = re.compile(r"recall/SKILL\.md|- recall: Search")


def framed(tag: str, request: str) -> str:
    return "".join(re.findall(f"<{tag}>.*?</{tag}>", request))


class Memory(Trial):
    def perform(self) -> None:
        searches = [
            {"tool": ["mcp__recall__search", {"query": query}]} if self.has_mcp else self.shell_search(query)
            for query in (QUERY, FRUITLESS_QUERY)
        ]
        calls = [*searches, self.shell_search(SHELL_QUERY), {"bash": CONTROL_COMMAND}]
        # pi sends an injection as a user's message after the prompt, so that is what the model answers.
        injected = Exchange("<recall-leads>", ASKING.response).rule(*calls)
        self.set_up([injected, ASKING.rule(*calls), LEAD.rule(), SOUGHT.rule(), LATEST.rule()], "--memory")
        self.allow_time()
        self.converse(LEAD, SOUGHT, LATEST)
        self.turns()

        permissions = {
            "claude": ["--allowedTools=mcp__recall,Bash"],
            # Its sandbox lets a search read the data folder, but not be logged there.
            "codex": ["--sandbox=workspace-write", f"--add-dir={self.data}"],
            "pi": [],
        }
        requests = self.headless(*permissions[self.agent.name], ASKING.prompt)
        first, last = requests[0], requests[-1]
        leads, brief = framed("recall-leads", first), framed("recall-brief", first)
        self.check("a prompt's leads reach the model", LEAD.response in leads, leads)
        self.check("the session's brief reaches the model", LATEST.response in brief, brief)
        self.check("the skill is offered to the model", SKILL.search(first) is not None)
        is_answered = "ferry" in last and "ferry" not in first
        self.check(f"a search {'over MCP' if self.has_mcp else 'in the shell'} is answered", is_answered, last[-3000:])
        callers = [search["caller"] for search in self.json("audit")["searches"] if search["query"] == SHELL_QUERY]
        self.check("a search in the shell is logged as the agent's", callers == [self.agent.name], callers)
        self.check_echoes()

    def shell_search(self, query: str) -> object:
        # By its path, as Codex's login shell resets PATH.
        return {"bash": shlex.join([str(self.programs / "recall"), "search", "--", query])}

    @property
    def has_mcp(self) -> bool:
        return self.agent.name != "pi" or not os.environ.get("RECALL_PI_VERSION", "0.").startswith("0.")

    def hits(self, query: str, *options: str) -> list[str]:
        return [hit["prompt"] for hit in self.json("search", *options, "--", query)]

    def check_echoes(self) -> None:
        listed = [turn["prompt"] for turn in self.turns()]
        typed = [exchange.prompt for exchange in (LEAD, SOUGHT, LATEST, ASKING)]
        self.check("only what was typed is listed as a prompt", listed == typed, listed)
        found = self.hits(CONTROL_OUTPUT, "--output")
        self.check("other tool output of that turn is found", found == [ASKING.prompt], found)
        found = self.hits(FRUITLESS_QUERY)
        expected = [ASKING.prompt] if self.has_mcp else []
        self.check("the search's query is found if it was asked over MCP", found == expected, found)
        for what, word, sources in (
            ("the leads are", "paginator", [LEAD.prompt]),
            ("the brief is", "gizmo", [LATEST.prompt]),
            ("the search's answer is", "ferry", [SOUGHT.prompt]),
            ("the answer in the shell is", "tidy", [LATEST.prompt]),
        ):
            both = [self.hits(word), self.hits(word, "--output")]
            self.check(f"{what} no search hit, even with --output", both == [sources, sources], both)
