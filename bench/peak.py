"""Runs a command, and prints its seconds and peak bytes on the last line of stdout.

Linux starts a child's peak at its parent's size. So the parent is this script, in a bare interpreter of about 8 MiB.
"""

import os
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(f"\n{time.perf_counter() - started} {usage.ru_maxrss * 1024}")
    sys.exit(os.waitstatus_to_exitcode(status))
