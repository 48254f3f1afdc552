"""Picks the importer of a model. Each is loaded only when it is needed."""

import importlib
import sys
from os import PathLike
from pathlib import Path

from ..errors import Error, MissingExtra
from .model import Model, Request

_EXTRAS = {".onnx": "onnx", ".pt2": "torch", ".tflite": "tflite"}
_MLIR = (".bc", ".mlir", ".mlirbc")
#: The formats that a file's first bytes tell, with the offset of those bytes.
_MARKS = {".tflite": (4, b"TFL3"), ".pt2": (0, b"PK\3\4"), ".mlirbc": (0, b"ML\xefR")}


def _run_importer(extra: str, model: object, request: Request) -> Model:
    try:
        importer = importlib.import_module(f".from_{extra}", __name__)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"this model needs the extra '{extra}', as in stowage-mlir[{extra}]: {error}"
        ) from None
    imported: Model = importer.read(model, request)
    return imported


def _check_start(path: Path) -> None:
    try:
        with path.open("rb") as file:
            start = file.read(256)
    except OSError as error:
        raise Error(f"{path}: {error.strerror}") from None
    suffix = path.suffix.lower()
    if suffix not in (*_EXTRAS, *_MLIR):
        kinds = ", ".join(sorted([*_EXTRAS, *_MLIR]))
        raise Error(f"{path}: the name of a model must end in one of {kinds}")
    if not start:
        raise Error(f"{path}: the file is empty")
    if start.startswith(b"version https://git-lfs"):
        raise Error(f"{path}: this is a pointer of Git LFS; run `git lfs pull`")
    found = [kind for kind, (at, mark) in _MARKS.items() if start.startswith(mark, at)]
    if suffix in _MLIR and found == [".mlirbc"]:
        return
    if found and found != [suffix]:
        raise Error(f"{path}: this looks like a {found[0]} file; give it that name")
    if (
        suffix in _MLIR
        and b"\0" in start
        or suffix in (".pt2", ".tflite")
        and not found
    ):
        raise Error(f"{path}: this is not a {suffix} file")


def import_model(model: object, request: Request) -> Model:
    if isinstance(model, str | PathLike):
        path = Path(model)
        _check_start(path)
        if extra := _EXTRAS.get(path.suffix.lower()):
            return _run_importer(extra, path, request)
        imported = request.start(path.stem)
        imported.path = path
        return imported
    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module | torch.export.ExportedProgram):
        return _run_importer("torch", model, request)
    if callable(model):
        return _run_importer("jax", model, request)
    raise TypeError(
        "a model is a path, a torch.nn.Module or a JAX function, not a"
        f" {type(model).__name__}"
    )
