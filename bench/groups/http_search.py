"""Searches through each running server."""

from collections.abc import Callable, Iterator
from functools import partial

from ..process import Failure
from ..sampling import interleaved
from ..server import Server
from ..table import LEVEL, Row, faster
from ..tools import AGENTSVIEW, RECALL, RG
from ..workbench import Workbench
from .search import ripgrep


def measure(bench: Workbench) -> Iterator[Row]:
    for kind, word, times in (("rare", bench.corpus.rare_word, LEVEL), ("common", bench.corpus.common_word, 10)):
        searches = {name: partial(search_seconds, server, word) for name, server in bench.servers().items()}
        yield faster(f"HTTP search, {kind} word", interleaved(bench.options.quick_runs, searches), times, AGENTSVIEW)

    word = bench.corpus.output_word
    searches_of_output: dict[str, Callable[[], float]] = {
        RECALL: partial(search_seconds, bench.server(bench.recall), word),
        **{name: command.seconds for name, command in ripgrep(bench, word).items()},
    }
    yield faster("HTTP search, word in tool output", interleaved(bench.options.quick_runs, searches_of_output), 5, RG)


def search_seconds(server: Server, word: str) -> float:
    seconds, hits = server.search(word)
    if server.name == RECALL and not hits:
        raise Failure(f"Recall found nothing for {word}")
    return seconds
