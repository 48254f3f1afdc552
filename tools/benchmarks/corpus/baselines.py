"""What upstream's pipelines reach on each model.

They take minutes on the large models, so the figures are kept in `baselines.csv`
beside the models.
"""

import csv
from pathlib import Path
from typing import NamedTuple

from .meter import bufferize, run


class Baseline(NamedTuple):
    # The lowest of three pipelines, however much arithmetic they add.
    best_peak: int
    # Without fusion.
    plain_work: int
    plain_constants: int


def measure_upstream(model: Path) -> Baseline:
    runs = [
        run(model, bufferize(model, f"upstream:{name}"), execute=False)
        for name in ("liveness", "fuse", "tuned")
    ]
    return Baseline(min(each.peak for each in runs), runs[0].work, runs[0].constants)


def get_baseline(model: Path) -> Baseline:
    path = model.with_name("baselines.csv")
    if not path.exists():
        path.write_text(",".join(["model", *Baseline._fields]) + "\n", encoding="utf-8")
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    for row in rows:
        if row["model"] == model.stem:
            return Baseline(*(int(row[name]) for name in Baseline._fields))
    baseline = measure_upstream(model)
    with path.open("a", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows.fieldnames or [], lineterminator="\n")
        writer.writerow({"model": model.stem, **baseline._asdict()})
    return baseline
