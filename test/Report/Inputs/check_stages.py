"""Each stage's figure is the total of a real run that skips the later stages."""

import json
import re
import subprocess
import sys
from pathlib import Path

report, program = sys.argv[1:]
SKIPS = {"canonicalize": "raise,canonicalize", "fuse": "partition,fuse"}


def run(options):
    command = ["stow-opt", program, f"--stow-pipeline={options}"]
    return subprocess.run(command, text=True, capture_output=True, check=True)


for arena in ("arena=alloc", "arena=global"):
    reported = run(f"{arena} report=-,{report}")
    assert reported.stdout == run(arena).stdout, "the report changed the program"
    stages = json.loads(Path(report).read_text())["functions"][-1]["pools"][0]["stages"]
    names = [stage["name"] for stage in stages]
    assert names[:6] == ["no reuse", "plan-memory", *SKIPS, "schedule", "tile"], names
    assert len({stage["total"] for stage in stages}) > 2

    for index, stage in enumerate(stages[1:], 1):
        later = ",".join(SKIPS.get(name, name) for name in names[index + 1 :])
        text = run(f"{arena} report=- skip={later}").stderr
        assert re.findall(r"total: (\d+)", text)[-1] == str(stage["total"]), stage
        saved = stages[index - 1]["total"] - stage["total"]
        change = f"saves {saved}" if saved >= 0 else f"adds {-saved}"
        assert (
            f"  {stage['name']}: {stage['total']} bytes, {change}\n" in reported.stderr
        )
