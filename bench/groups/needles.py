"""How many of the manifest's planted matches each tool finds."""

from collections import Counter
from collections.abc import Iterator

from ..corpus import Needle
from ..process import Failure
from ..table import Row, verdict
from ..tools import AGENTSVIEW, RECALL, Tool
from ..workbench import Workbench


def measure(bench: Workbench) -> Iterator[Row]:
    needles = bench.corpus.needles
    if not needles:
        yield Row("Planted needles found", verdict="needs manifest.json")
        return
    bench.ready_to_search()
    places = turn_places(bench)
    total = found = near_misses = 0
    for needle in needles:
        flags = ["--output"] if needle.is_in_output else []
        hits = bench.recall.searching(bench.home, needle.query, "--no-sweep", *flags, limit=0).json()
        matched, planted = {places[hit["id"]] for hit in hits if hit["match"] == "all"}, set(needle.places)
        total += len(planted)
        found += len(matched & planted)
        near_misses += len(matched - planted)
        if matched != planted:
            counts = f"missed {len(planted - matched)} and wrongly matched {len(matched - planted)}"
            bench.notes.append(f"For `{needle.query}`, Recall {counts}.")
    cells = {peer.name: str(sum(found_by_peer(bench, peer, needle) for needle in needles)) for peer in bench.peers}
    cells[RECALL] = f"{found}, with {near_misses} near misses"
    target = f"{total}, no near miss as a full match"
    yield Row(f"Planted needles found, of {total}", cells, "", target, verdict(found == total and not near_misses))


def turn_places(bench: Workbench) -> dict[str, tuple[str, int]]:
    places = {}
    seen: Counter[str] = Counter()
    for turn in reversed(bench.recall.command(bench.home, "prompts", "--json", "--no-sweep", "--limit", "0").json()):
        session = turn["session_id"]
        places[turn["id"]] = (session, seen[session])
        seen[session] += 1
    return places


def found_by_peer(bench: Workbench, peer: Tool, needle: Needle) -> int:
    """Peers do not count turns, so naming the right session anywhere in the answer is enough."""
    # agentsview looks for one substring, of which quotes would be a part.
    query = needle.query.strip('"') if peer.name == AGENTSVIEW else needle.query
    try:
        _, answer = peer.searching(bench.home, query, limit=500).run()
    except Failure:
        bench.notes.append(f"{peer.name} refused the query `{query}`.")
        return 0
    return sum(session in answer for session, _ in needle.places)
