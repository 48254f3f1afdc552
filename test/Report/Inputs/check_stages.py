"""Each stage's figure is the total of a real run that skips the later stages."""

import json
import re
import subprocess
import sys
from pathlib import Path

report, program = sys.argv[1:]
SKIPS = {"canonicalize": "raise,canonicalize", "fuse": "partition,fuse"}


def run(options, *skipped):
    # What is recomputed for a budget depends on what the later stages can do.
    skipped = [*skipped, "recompute"] if "budget" in options else skipped
    skip = f"skip={','.join(skipped)}" if skipped else ""
    command = ["stow-opt", program, f"--stow-pipeline={options} {skip}"]
    return subprocess.run(command, text=True, capture_output=True)


# Under a budget, a run that skips stages fails, and still reports its total.
for mode in ("arena=alloc", "arena=global budget=160KiB"):
    reported = run(f"{mode} report=-,{report}")
    assert reported.returncode == 0, reported.stderr
    assert reported.stdout == run(mode).stdout, "the report changed the program"
    stages = json.loads(Path(report).read_text())["functions"][-1]["pools"][0]["stages"]
    names = [stage["name"] for stage in stages]
    assert names[2:] == [*SKIPS, "schedule", "tile", "insert-swaps"], names
    assert len({stage["total"] for stage in stages}) > 2

    for index, stage in enumerate(stages[1:], 1):
        later = [SKIPS.get(name, name) for name in names[index + 1 :]]
        text = run(f"{mode} report=-", *later).stderr
        assert re.findall(r"total: (\d+)", text)[-1] == str(stage["total"]), stage
        saved = stages[index - 1]["total"] - stage["total"]
        change = f"saves {saved}" if saved >= 0 else f"adds {-saved}"
        assert (
            f"  {stage['name']}: {stage['total']} bytes, {change}\n" in reported.stderr
        )
