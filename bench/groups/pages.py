"""The pages that look at the whole history, as the server renders them."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlencode

from ..process import Failure
from ..sampling import interleaved
from ..server import Server
from ..table import Row, at_most, duration
from ..tools import RECALL
from ..workbench import Workbench

LIMIT_SECONDS = 0.2


def measure(bench: Workbench) -> Iterator[Row]:
    recall = bench.imported(bench.recall)
    turns = recall.command(bench.home, "prompts", "--json", "--no-sweep", "--limit", "0").json()
    # The library then has something to show, even if no prompt was ever repeated.
    recall.command(bench.home, "bookmark", "--no-sweep", turns[0]["id"]).run()
    server = bench.server(recall)

    def row(title: str, path: str, sign: str) -> Row:
        figures = interleaved(bench.options.quick_runs, {RECALL: partial(page_seconds, server, path, sign)})
        return at_most(title, figures, LIMIT_SECONDS, duration)

    yield row("First screen", "/", 'class="done-day"')
    yield row("Usage page", "/usage", 'class="calendar"')
    if changed := Counter(file for turn in turns for file in turn["files"]).most_common(1):
        [(file, count)] = changed
        yield row(f"File page, changed in {count:,} turns", f"/file?{urlencode({'path': file})}", 'class="diff')
    else:
        yield Row("File page", verdict="needs a turn that changed a file")
    yield row("Prompt library page", "/prompts", 'class="wording"')


def page_seconds(server: Server, path: str, sign: str) -> float:
    """A page that is empty, or shows an error, also has status 200, but not `sign`."""
    seconds, page = server.fetch(path)
    if sign.encode() not in page:
        raise Failure(f"{path} has no {sign}")
    return seconds
