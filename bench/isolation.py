"""Moves the benchmark into a network namespace that has only loopback."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

OUTER_NAMESPACE = "RECALL_BENCH_OUTER_NAMESPACE"
SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def enter() -> bool:
    """Starts this program again under `unshare`. Returns False where that is not allowed."""
    if not sys.platform.startswith("linux"):
        sys.exit("bench: this needs Linux")
    namespace = os.readlink("/proc/self/ns/net")
    if os.environ.get(OUTER_NAMESPACE, namespace) != namespace:
        with socket.socket() as handle:
            fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        return True
    unshare = shutil.which("unshare")
    if not unshare or subprocess.run([unshare, "-rn", "true"], capture_output=True, check=False).returncode:
        return False
    again = [unshare, "-rn", sys.executable, *sys.orig_argv[1:]]
    os.execve(unshare, again, {**os.environ, OUTER_NAMESPACE: namespace})
