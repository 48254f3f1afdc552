"""Plans a model, and turns the plan into files or a program."""

import os
import re
import shutil
import tempfile
import weakref
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from .errors import Error
from .importers import import_model
from .importers.model import Model, Request
from .options import Options, get_name, get_plan_flags, get_target_flags, take_given
from .output import staging
from .program import Program
from .report import Report
from .tool import stow_compile


class DoesNotFit(Error):
    """No plan meets the budget."""

    def __init__(self, message: str, plan: Report) -> None:
        super().__init__(message)
        refusal = plan.json["refusal"]
        #: The smallest plan.
        self.plan = plan
        self.cause: str = refusal["cause"]
        #: The pool that is too small, and the least size of it that works.
        self.pool: str = refusal["pool"]
        self.least_budget: int | None = refusal.get("least_budget")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.plan)


class Plan(Report):
    """A model whose buffers all have their places."""

    def __init__(
        self, model: Model, budget: int | str | None, options: Options
    ) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="stowage-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._code = self._folder / "plan.mlirbc"
        self._model, self._options = model, options
        said = run_planner(model, budget, options, self._folder, self._code)
        super().__init__(self._folder, get_name(model, options))
        self.summary = "".join(f"{note}\n" for note in model.notes) + said
        self.header = (self._folder / "plan.h").read_text(encoding="utf-8")

    def _emit(self, path: Path, *flags: str) -> None:
        target = get_target_flags(self._options)
        stow_compile(self._code, "--planned", "-o", path, *target, *flags)

    @property
    def mlir(self) -> str:
        """The planned IR, with its weights."""
        with tempfile.NamedTemporaryFile(dir=self._folder) as file:
            self._emit(Path(file.name), "--emit=mlir")
            return Path(file.name).read_text(encoding="utf-8")

    def save(self, folder: str | PathLike[str], mlir: bool = False) -> list[Path]:
        """Writes the object file, the C header and the page, and returns them."""
        stem = self._options.get("name") or self._model.name
        with staging(folder) as place:
            self._emit(place / f"{stem}.o")
            if mlir:
                self._emit(place / f"{stem}.planned.mlir", "--emit=mlir")
            (place / f"{stem}.h").write_text(self.header, encoding="utf-8")
            (place / f"{stem}.html").write_text(self.html, encoding="utf-8")
            return sorted(Path(folder) / file.name for file in place.iterdir())

    def compile(self) -> Program:
        """Compiles the plan for this machine, and loads it."""
        if "target" in self._options or self._options.get("arena", "alloc") != "alloc":
            raise Error("only a plan without `target` and `arena` runs from Python")
        with tempfile.TemporaryDirectory(dir=self._folder) as place:
            code, signature = Path(place, "code.o"), Path(place, "signature.json")
            self._emit(code, f"--signature={signature}")
            return Program(code, signature, self._model.convention)


def run_planner(
    model: Model,
    budget: int | str | None,
    options: Options,
    folder: Path,
    code: Path = Path(os.devnull),
) -> str:
    """Leaves the reports in `folder`, and returns the summary."""
    reports = [folder / f"plan.{kind}" for kind in ("json", "html", "h")]
    try:
        return stow_compile(
            "--emit=bytecode",
            f"-o={code}",
            *get_plan_flags(model, budget, options),
            *(f"--report={report}" for report in [*reports, "-"]),
            # LLVM would take these for an option, or for a file of options.
            re.sub(r"^(?=[-@])", "./", str(model.path)),
        )
    except Error as error:
        if (folder / "plan.html").exists():
            report = Report(folder, get_name(model, options))
            if "refusal" in report.json:
                raise DoesNotFit(str(error), report) from None
        raise


def read_model(
    model: object, examples: tuple[Any, ...], options: Options, folder: Path
) -> Model:
    request = Request(
        examples,
        options.get("shape", {}),
        options.get("bound", {}),
        options.get("alias", {}),
        folder,
    )
    return import_model(model, request)


def plan(
    model: object,
    *example_inputs: Any,
    budget: int | str | None = None,
    **options: Unpack[Options],
) -> Plan:
    """Plans a model file, a `torch.nn.Module` or a JAX function.

    Raises `DoesNotFit` if no plan meets the budget, and else `Error`.
    """
    options = take_given(options)
    with tempfile.TemporaryDirectory(prefix="stowage-") as folder:
        imported = read_model(model, example_inputs, options, Path(folder))
        return Plan(imported, budget, options)
