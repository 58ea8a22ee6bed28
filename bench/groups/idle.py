"""What each server costs while nothing happens, after it has answered a search."""

import time
from collections.abc import Iterator

from ..table import MIB, Row, at_most, duration, mebibytes
from ..workbench import Workbench


def measure(bench: Workbench) -> Iterator[Row]:
    servers, seconds = bench.servers(), bench.options.idle_seconds
    for server in servers.values():
        server.search(bench.corpus.common_word)
        server.settle()
    before = {name: server.cpu_seconds() for name, server in servers.items()}
    time.sleep(seconds)
    used = {name: (server.cpu_seconds() - before[name]) * 60 / seconds for name, server in servers.items()}
    scaled = "" if seconds == 60 else f" (scaled from {seconds} s)"
    yield at_most(f"Idle server, CPU in a minute{scaled}", used, 0.1, duration)
    resident = {name: server.resident_bytes() for name, server in servers.items()}
    yield at_most("Idle server, memory", resident, 60 * MIB, mebibytes)
