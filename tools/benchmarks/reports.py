"""Measures the page with many buffers, and what a report adds to compile time.

usage: reports.py FOLDER     (FOLDER holds models/)
"""

import json
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, "utils")
from browser import NEXT_FRAME, Tab, open_tab

MODELS = ("tf_mobilenet_v2", "jax_bert_base", "jax_resnet50_train")
REPEATS = 20


def write_plan(folder: Path, buffers: int) -> None:
    """Most buffers are short-lived, and one in 50 lives a hundred times longer."""
    rng = random.Random(0)
    rows = ["id,lower,upper,size"]
    for index in range(buffers):
        steps = rng.randint(1, 2000 if rng.random() < 0.02 else 20)
        rows.append(f"b{index},{index},{index + steps},{64 * rng.randint(1, 1024)}")
    (folder / "problem.csv").write_text("\n".join(rows))
    for name in ("plan.html", "plan.json"):
        command = ["build/bin/stow-solve", f"{folder}/problem.csv", "--effort=low"]
        subprocess.run(
            [*command, f"--report={folder}/{name}"], check=True, capture_output=True
        )


def write_svg(folder: Path) -> None:
    """The usual way to draw a plan: an element with a title for each buffer."""
    pool = json.loads((folder / "plan.json").read_text())["functions"][0]["pools"][0]
    width, height = max(each["upper"] for each in pool["buffers"]), pool["total"]
    rectangles = "".join(
        f'<rect x="{each["lower"]}" width="{each["upper"] - each["lower"]}"'
        f' y="{each["offsets"][0]}" height="{each["size"]}">'
        f"<title>{each['name']}</title></rect>"
        for each in pool["buffers"]
    )
    (folder / "svg.html").write_text(
        f'<svg id="chart" width="1150" height="414" viewBox="0 0 {width} {height}"'
        f' preserveAspectRatio="none">{rectangles}</svg>'
    )


def time(tab: Tab, action: Callable[[int], object], repeats: int = REPEATS) -> float:
    """CPU milliseconds for the action and the frame after it."""
    start = tab.get_cpu_seconds()
    for index in range(repeats):
        action(index)
        tab.evaluate(NEXT_FRAME)
    return 1000 * (tab.get_cpu_seconds() - start) / repeats


def time_page(tab: Tab, page: Path, zoom: str, search: bool) -> str:
    for _ in range(2):
        tab.open(page)
    figures = [
        time(tab, lambda _: tab.open(page), repeats=3),
        time(tab, lambda _: tab.evaluate(zoom)),
        time(tab, lambda index: tab.mouse("Moved", 200 + 40 * index, 380)),
    ]
    if search:
        figures.append(time(tab, lambda index: tab.type("#search", f"b{index}")))
    return " | ".join(f"{figure:.0f}" for figure in figures) + ("" if search else " |")


def print_page_times(folder: Path) -> None:
    print("| Buffers | Drawn by | Open, CPU ms | Zoom | Hover | Search |")
    print("|---|---|---|---|---|---|")
    with open_tab() as tab:
        for buffers in (5_000, 50_000):
            write_plan(folder, buffers)
            write_svg(folder)
            for label, name, zoom in (
                ("the page", "plan.html", "memoryChart.zoom(0.999, 1)"),
                ("plain SVG", "svg.html", "chart.viewBox.baseVal.width *= 0.999"),
            ):
                times = time_page(tab, folder / name, zoom, name == "plan.html")
                print(f"| {buffers:,} | {label} | {times} |")
    print()


def time_pipeline(model: Path, options: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["build/bin/stow-opt", str(model), f"--stow-pipeline={options}"]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_compile_times(models: Path, folder: Path) -> None:
    print("| Model | No report, CPU s | With summary, page and JSON | Ratio |")
    print("|---|---|---|---|")
    for name in MODELS:
        if not (models / f"{name}.mlir").exists():
            continue
        plain, reported = (
            time_pipeline(models / f"{name}.mlir", options)
            for options in ("", f"report=-,{folder}/plan.html,{folder}/plan.json")
        )
        print(f"| {name} | {plain:.2f} | {reported:.2f} | {reported / plain:.1f} |")
    print()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if shutil.which("chromium"):
            print_page_times(Path(scratch))
        else:
            print("The page is not measured: chromium is missing.\n")
        print_compile_times(Path(sys.argv[1], "models"), Path(scratch))
