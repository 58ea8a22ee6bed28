"""Searches from the command line, process start included."""

from collections.abc import Iterator

from ..corpus import folders
from ..process import Command, Failure
from ..sampling import interleaved
from ..table import LEVEL, Row, faster
from ..tools import AGENTSVIEW, RECALL, RG, on_path
from ..workbench import Workbench

SWEEPING = "Recall, sweeping"


def measure(bench: Workbench) -> Iterator[Row]:
    bench.ready_to_search()
    rare = word_search(bench, bench.corpus.rare_word, with_rg=True)
    yield faster("CLI search, rare word, `--no-sweep`", rare, LEVEL)
    yield faster("CLI search, rare word", rare | {RECALL: rare[SWEEPING]}, 10, RG)
    common = word_search(bench, bench.corpus.common_word, with_rg=False)
    yield faster("CLI search, common word, `--no-sweep`", common, LEVEL)
    yield faster("CLI search, common word", common | {RECALL: common[SWEEPING]}, LEVEL)
    yield output_search(bench)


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


def output_search(bench: Workbench) -> Row:
    word = bench.corpus.output_word
    commands = {peer.name: peer.searching(bench.home, word) for peer in bench.peers if peer.name == AGENTSVIEW}
    commands[RECALL] = bench.recall.searching(bench.home, word, "--no-sweep")
    figures = compare(bench, commands | ripgrep(bench, word), bench.options.quick_runs)
    return faster("CLI search, word in tool output, `--no-sweep`", figures, 5, RG)
