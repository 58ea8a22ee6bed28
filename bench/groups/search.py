"""Searches from the command line, process start included."""

from collections.abc import Iterator
from dataclasses import replace

from ..corpus import folders
from ..process import Command, Failure
from ..sampling import interleaved
from ..table import LEVEL, Row, at_most, duration, faster
from ..tools import AGENTSVIEW, RECALL, RG, on_path
from ..workbench import Workbench

SWEEPING = "Recall, sweeping"
AT_ONCE_SECONDS = 0.1


def measure(bench: Workbench) -> Iterator[Row]:
    bench.ready_to_search()
    rare = word_search(bench, bench.corpus.rare_word, with_rg=True)
    yield faster("CLI search, rare word, `--no-sweep`", rare, LEVEL)
    yield faster("CLI search, rare word", rare | {RECALL: rare[SWEEPING]}, 10, RG)
    common = word_search(bench, bench.corpus.common_word, with_rg=False)
    yield faster("CLI search, common word, `--no-sweep`", common, 2)
    yield faster("CLI search, common word", common | {RECALL: common[SWEEPING]}, 2)
    yield from output_scan(bench)


def ripgrep(bench: Workbench, word: str) -> dict[str, Command]:
    program = on_path(RG)
    arguments = ["--no-ignore", "--hidden", "--ignore-case", "--fixed-strings", "--count", word]
    return {RG: Command([str(program), *arguments, *map(str, folders(bench.home))], bench.home)} if program else {}


def compare(bench: Workbench, commands: dict[str, Command], runs: int) -> dict[str, float]:
    if not commands[RECALL].json():
        raise Failure(f"Recall found nothing for {commands[RECALL].argv[-1]}")
    return interleaved(runs, {name: command.seconds for name, command in commands.items()})


def word_search(bench: Workbench, word: str, with_rg: bool) -> dict[str, float]:
    # With --fts agentsview uses its index, as the others do.
    flags = {RECALL: ["--no-sweep"], AGENTSVIEW: ["--fts"]}
    commands = {tool.name: tool.searching(bench.home, word, *flags.get(tool.name, [])) for tool in bench.tools}
    commands[SWEEPING] = bench.recall.searching(bench.home, word)
    return compare(bench, commands | (ripgrep(bench, word) if with_rg else {}), bench.options.quick_runs)


def output_scan(bench: Workbench) -> Iterator[Row]:
    word, runs = bench.corpus.output_word, bench.options.runs
    scanners = [peer for peer in bench.peers if peer.name == AGENTSVIEW]
    first = {peer.name: peer.searching(bench.home, word, limit=1) for peer in scanners}
    first[RECALL] = bench.recall.searching(bench.home, word, "--no-sweep", "--output", limit=1)
    yield at_most("Scan of tool output, first hit", compare(bench, first, runs), AT_ONCE_SECONDS, duration)
    every = {peer.name: peer.searching(bench.home, word, limit=500) for peer in scanners} | ripgrep(bench, word)
    every[RECALL] = bench.recall.searching(bench.home, word, "--no-sweep", "--output", limit=0)
    row = faster("Scan of tool output, all hits", compare(bench, every, runs), 1 / 6, RG)
    yield replace(row, target="within 6 times rg's time (0.17×)")
