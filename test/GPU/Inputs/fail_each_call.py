"""Makes calls to the driver fail, one a run. Each must end the executable.

usage: fail_each_call.py LOG EXECUTABLE [FLAG...]
"""

import os
import subprocess
import sys
from pathlib import Path

log, *command = sys.argv[1:]
environment = os.environ | {"STAND_IN_LOG": log}
subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
calls = [line for line in Path(log).read_text().splitlines() if line.startswith("cu")]

# A call and its neighbours stand for one place in the runtime.
places = {tuple(calls[max(i - 2, 0) : i + 2]): i for i in range(len(calls))}
for index in places.values():
    environment = os.environ | {"STAND_IN_FAIL": str(index + 1)}
    run = subprocess.run(command, env=environment, text=True, capture_output=True)
    expected = f"error: {calls[index]} failed with STAND_IN_ERROR (999)"
    assert run.returncode == 1 and run.stderr.startswith(expected), (index, run)
print(f"{len(set(calls))} functions failed, in {len(places)} places")
