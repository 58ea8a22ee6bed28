"""Turns repeated runs into one figure."""

import math
from collections.abc import Callable, Iterable, Mapping
from statistics import median


def interleaved(runs: int, measures: Mapping[str, Callable[[], float]], warm_up: bool = True) -> dict[str, float]:
    """Each measure's median. They take turns, so that a busy moment on the machine hits all alike."""
    if warm_up:
        for measure in measures.values():
            measure()
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(runs)]
    return {name: median(figures[name] for figures in rounds) for name in measures}


def p95(samples: Iterable[float]) -> float:
    ordered = sorted(samples)
    return ordered[math.ceil(0.95 * len(ordered)) - 1]
