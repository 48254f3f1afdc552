"""Checks that each executable takes its predicted time, and less than the next.

usage: compare_times.py EXECUTABLE...

The stand-in computes its times, so they are the same on every run.
"""

import re
import sys

from execute import pipe

times = []
for executable in sys.argv[1:]:
    found = re.search(
        r"time: (\S+) s, predicted (\S+) s", pipe([executable, "--runs=1"], "")
    )
    seconds, predicted = map(float, found.groups())
    assert abs(predicted / seconds - 1) < 0.02, found[0]
    assert all(earlier < seconds for earlier in times), (times, seconds)
    times.append(seconds)
