"""Plans one model under many budgets."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from tqdm.auto import tqdm

from .chart import draw_page
from .errors import Error
from .importers.model import Model
from .options import Options, get_name, take_given
from .planning import DoesNotFit, read_model, run_planner
from .report import Report, embed

UNLIMITED = 2**60
#: The knee is the least budget that is at most this much slower than the quickest.
KNEE = 1.1


@dataclass(frozen=True)
class Point:
    budget: int
    total: int
    seconds: float
    traffic: int


@dataclass(frozen=True)
class Sweep:
    """Plans from the least budget up to one that needs no compromise."""

    name: str
    points: list[Point]
    #: The least budget at which no temporary is swapped out, if it is known.
    without_swaps: int | None

    @property
    def knee(self) -> int:
        quickest = min(point.seconds for point in self.points)
        return next(p.budget for p in self.points if p.seconds <= KNEE * quickest)

    @property
    def marks(self) -> dict[int, str]:
        marks = {self.knee: "knee"}
        if self.without_swaps is not None:
            both = "knee, and " if self.without_swaps == self.knee else ""
            marks[self.without_swaps] = f"{both}least without swaps"
        return marks

    @property
    def html(self) -> str:
        rows = [(p.budget, p.seconds, p.traffic) for p in self.points]
        return draw_page(self.name, rows, self.marks)

    def __str__(self) -> str:
        lines = [f"{'budget':>12} {'total':>12} {'predicted us':>14} {'traffic':>14}"]
        lines += [
            f"{p.budget:12} {p.total:12} {p.seconds * 1e6:14.1f} {p.traffic:14}"
            f"  {self.marks.get(p.budget, '')}".rstrip()
            for p in self.points
        ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return embed(self.html, height=720)


def _try(model: Model, budget: int, options: Options) -> Report:
    with tempfile.TemporaryDirectory(prefix="stowage-") as folder:
        run_planner(model, budget, options, Path(folder))
        return Report(Path(folder), get_name(model, options))


def _find_least(model: Model, options: Options) -> tuple[int, int | None]:
    """The least budget, and the least without swaps if the refusal names it."""
    try:
        _try(model, 0, options)
    except DoesNotFit as refusal:
        if refusal.least_budget is None:
            raise
        plain = refusal.plan.json["refusal"].get("without_swaps", {})
        return refusal.least_budget, plain.get("least_budget")
    raise Error(f"{model.name} needs no memory, so there is nothing to sweep")


def sweep(
    model: object,
    *example_inputs: Any,
    steps: int = 12,
    progress: bool = True,
    **options: Unpack[Options],
) -> Sweep:
    """Plans a model under `steps` budgets, evenly spaced on a logarithmic scale."""
    options = take_given(options)
    if steps < 2:
        raise Error("a sweep takes at least 2 steps")
    with (
        tempfile.TemporaryDirectory(prefix="stowage-") as folder,
        tqdm(total=steps + 1, unit="plan", leave=False, disable=not progress) as bar,
    ):
        imported = read_model(model, example_inputs, options, Path(folder))
        roomy = _try(imported, UNLIMITED, options)
        bar.update()
        least, without_swaps = _find_least(imported, options)
        bar.update()
        most = max(roomy.total or 0, least)
        budgets = {round(size) for size in np.geomspace(least, most, steps)}
        budgets.add(without_swaps or least)
        bar.total = 2 + len(budgets)
        points = []
        for budget in sorted(budgets):
            report = _try(imported, budget, options)
            total = report.total or 0
            points.append(Point(budget, total, report.seconds, report.traffic))
            bar.update()
    if without_swaps is None:
        without_swaps = next((p.budget for p in points if not p.traffic), None)
    return Sweep(options.get("name") or imported.name, points, without_swaps)
