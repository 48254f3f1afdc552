"""Measures swap insertion on the model corpus, with a simulator of its own.

Usage: swaps.py FOLDER [PART...], where FOLDER holds models/, and a part is times,
weights, values or growth. Without a part, all run.
"""

import re
import resource
import subprocess
import sys
from pathlib import Path

from corpus import meter

sys.path.insert(0, "utils")
from delay_copies import delay_copies
from simulate import BUFFERS, PRINT_OPTIONS, SWAPS, VIEWS, Run, bytes_of

OPT = "build/bin/stow-opt"
SHARES = (75, 50, 35)
MIB = 1 << 20


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row("---", *["---:"] * (len(columns) - 1))


class Refused(Exception):
    def __init__(self, errors: str) -> None:
        least = re.search(r"the least budget that works is (\d+)", errors)
        if not least:
            sys.exit(errors)
        self.least = int(least[1])
        super().__init__(f"needs {self.least:,}")


def compile_with(*arguments: object, text: str = "") -> tuple[str, float]:
    """What stow-opt prints, and its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [OPT, *map(str, arguments)]
    done = subprocess.run(command, input=text, text=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise Refused(done.stderr)
    return done.stdout, sum(after[:2]) - sum(before[:2])


def plan(
    model: Path, options: str, *flags: str, tile: bool = False
) -> tuple[str, float]:
    pipeline = (
        f"--stow-pipeline={'' if tile else 'skip=tile,recompute'} lower=none {options}"
    )
    return compile_with(model, pipeline, *flags)


def simulate(model: Path, options: str) -> Run:
    return Run(plan(model, options, *PRINT_OPTIONS)[0])


def count_weight_reads(run: Run) -> tuple[int, int]:
    """The uses of arguments and constants by swap-ins, and by any other op."""
    made = {op.result for op in run.function.walk() if op.name != "memref.get_global"}
    given: dict[str, bool] = {}
    swapped = direct = 0
    for op in run.function.walk():
        uses = [
            given.get(value, value.split("#")[0] not in made)
            for value, kind in zip(op.operands, op.types(), strict=False)
            if kind.startswith("memref")
        ]
        if VIEWS.match(op.name) or op.name in BUFFERS:
            given[op.result] = any(uses)
        elif op.name == "stow.swap_in":
            swapped += sum(uses)
        else:
            direct += sum(uses)
    return swapped, direct


def chain(layers: int) -> str:
    """A forward pass whose activations a backward pass reads: two ops a layer."""
    kind = "memref<262144xf32>"

    def add(target: str, left: str, right: str) -> str:
        return (
            f"{target} = memref.alloc() : {kind}\nlinalg.add ins({left}, {right}"
            f" : {kind}, {kind}) outs({target} : {kind})\n"
        )

    forward = (add(f"%a{i + 1}", f"%a{i}", "%a0") for i in range(layers))
    backward = (
        add(f"%a{layers + i + 1}", f"%a{layers + i}", f"%a{layers - i}")
        for i in range(layers)
    )
    return (
        f"func.func @chain(%a0: {kind}) -> {kind} {{\n{''.join(forward)}"
        f"{''.join(backward)}return %a{2 * layers} : {kind}\n}}"
    )


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def model(self, name: str) -> Path:
        return self.folder / "models" / f"{name}.mlir"

    def measure(
        self, model: Path, planned: str, swaps: str = "serial"
    ) -> meter.Measurement:
        """Lowers and runs a plan of the model, with an allocator that counts."""
        lowered, _ = compile_with(f"--stow-lower=swaps={swaps}", text=planned)
        return meter.measure(model, lowered)

    def budgets(self, model: Path) -> dict[int, int]:
        """The results, plus each share of the rest of the unswapped peak."""
        planned, _ = plan(model, "", *PRINT_OPTIONS)
        peak = self.measure(model, planned).peak
        returns = re.findall(r'"func\.return".*', planned)[0]
        results = sum(map(bytes_of, re.findall(r"memref<.*?>", returns)))
        return {share: results + (peak - results) * share // 100 for share in SHARES}

    def times(self) -> None:
        table(
            "Training steps under a budget; times are simulated milliseconds",
            *("model", "share", "budget", "peak", "CPU s", "MiB moved", "time"),
            *("bound", "ratio", "bound, results from the start", "ratio"),
            *("greedy", "greedy, serial"),
        )
        for model in map(self.model, ("jax_resnet50_train", "jax_gpt2_train")):
            unswapped = simulate(model, "")
            for share, budget in self.budgets(model).items():
                start = (model.stem, f"{share}%", f"{budget:,}")
                try:
                    planned, seconds = plan(model, f"budget={budget}", *PRINT_OPTIONS)
                except Refused as refusal:
                    row(*start, refusal)
                    continue
                run = Run(planned)
                bounds = [unswapped.lower_bound(budget, flag) for flag in (False, True)]
                row(
                    *start,
                    f"{self.measure(model, planned).peak:,}",
                    f"{seconds:.1f}",
                    sum(run.moved.values()) // MIB,
                    f"{run.seconds * 1e3:.2f}",
                    *(
                        cell
                        for bound in bounds
                        for cell in (f"{bound * 1e3:.2f}", f"{run.seconds / bound:.3f}")
                    ),
                    *(self.greedy(model, budget, knob) for knob in ("", "serial")),
                )

    def greedy(self, model: Path, budget: int, knob: str) -> str:
        try:
            run = simulate(model, f"budget={budget} swaps={{strategy=greedy {knob}}}")
        except Refused as refusal:
            return str(refusal)
        return f"{run.seconds * 1e3:.2f}"

    def weights(self) -> None:
        table(
            "Weights on the host, in 1 GiB",
            *("model", "peak", "CPU s", "MiB in", "MiB out"),
            *("weights swapped in", "other uses of weights", "simulated s"),
        )
        for model in map(self.model, ("jax_llama_1b_bf16", "tosa_llama2_7b")):
            if model.exists():
                self.stream_weights(model)

    def stream_weights(self, model: Path) -> None:
        options = "host=arguments,constants budget=1GiB"
        planned, seconds = plan(model, options, *PRINT_OPTIONS)
        run = Run(planned)
        row(
            model.stem,
            f"{self.measure(model, planned).peak:,}",
            f"{seconds:.1f}",
            *(run.moved[swap] // MIB for swap in reversed(SWAPS)),
            *count_weight_reads(run),
            f"{run.seconds:.3f}",
        )

    def values(self) -> None:
        table(
            "Small training steps, compared bit for bit with upstream's",
            *(
                "model",
                "share",
                "budget",
                "peak",
                "copies",
                "serial",
                "async",
                "delayed",
            ),
        )
        for model in sorted(self.folder.glob("models/*small*_train.mlir")):
            least = None
            for share, budget in self.budgets(model).items():
                if needed := self.compare(model, f"{share}%", budget):
                    least = needed
                    self.compare(model, f"{share}%, tiled", budget, tile=True)
            if least:
                self.compare(model, "least", least)

    def compare(self, model: Path, label: str, budget: int, tile: bool = False) -> int:
        """Prints a row. Gives the least budget if this one is refused, or else 0."""
        start = (model.stem, label, f"{budget:,}")
        try:
            planned, _ = plan(model, f"budget={budget}", tile=tile)
        except Refused as refusal:
            row(*start, refusal)
            return refusal.least
        runs = [self.measure(model, planned)]
        if swaps := planned.count("stow.swap_"):
            runs.append(self.measure(model, planned, "async"))
            runs.append(self.measure(model, delay_copies(planned)))
        row(
            *start,
            f"{max(run.peak for run in runs):,}",
            swaps,
            *("; ".join(run.faults) or "same" for run in runs),
        )
        return 0

    def growth(self) -> None:
        table(
            "CPU seconds to insert swaps at half the peak, less parsing and printing",
            *("ops", "seconds", "microseconds an op"),
        )
        for ops in (10_000, 100_000):
            text = chain(ops // 4)
            _, base = compile_with(text=text)
            option = f"--stow-insert-swaps=budget={ops // 8 * MIB}"
            seconds = compile_with(option, text=text)[1] - base
            row(f"{ops:,}", f"{seconds:.2f}", f"{seconds / ops * 1e6:.0f}")


def main() -> None:
    parts = ("times", "weights", "values", "growth")
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(parts):
        sys.exit(__doc__)
    corpus = Corpus(Path(sys.argv[1]))
    for part in sys.argv[2:] or parts:
        getattr(corpus, part)()


if __name__ == "__main__":
    main()
