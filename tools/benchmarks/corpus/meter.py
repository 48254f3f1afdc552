"""Runs a bufferized model under a counting allocator, whichever pipeline made it.

The entry point is the model's first function. A model with `small` in its name runs in
full, on seeded inputs in poisoned memory, and is compared with upstream's results. In
any other, loop nests are counted and skipped, so its values are not checked.
"""

import ctypes
import hashlib
import math
import mmap
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

LLVM = Path(
    os.environ.get("LLVM_PREFIX") or subprocess.getoutput("llvm-config-22 --prefix")
)
# The value of every dynamic extent.
BATCH = 4
# In the order of runtime.c.
KINDS = ["f32", "f64", "f16", "bf16", "i1", "i8", "i16", "i32", "i64"]
MAP_NORESERVE = 0x4000

TOSA = "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale=true},tosa-to-tensor)"
STOCK = (
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map},buffer-deallocation-pipeline"
)
LIVENESS = f"{STOCK},func.func(optimize-allocation-liveness)"
FUSE = f"linalg-fuse-elementwise-ops,canonicalize,eliminate-empty-tensors,{LIVENESS}"
UPSTREAM = {
    "stock": STOCK,
    "liveness": LIVENESS,
    "fuse": f"inline,canonicalize,{FUSE}",
    "tuned": f"inline,canonicalize,func.func(linalg-generalize-named-ops),{FUSE}",
}
TO_LOOPS = "func.func(convert-bufferization-to-memref,convert-linalg-to-loops,scf-forall-to-for)"
TO_LLVM = (
    "async-to-async-runtime,async-runtime-ref-counting,convert-async-to-llvm,expand-strided-metadata,"
    "lower-affine,convert-scf-to-cf,finalize-memref-to-llvm{use-generic-functions},"
    "convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts"
)

HOST = 'stow.pool = "host"'
MEMREF = r"memref<((?:[\d?]+x)*)(\w+)(.*?)>"
LOOP = re.compile(r"( *)scf\.for (%\w+) = (%\S+) to (%\S+) step (%\S+) \{$")
ARITHMETIC = re.compile(r"= (math\.|arith\.(?!constant|index_cast))(?!.*: index$)")

Word = ctypes.c_int64


@dataclass
class Signature:
    name: str
    # Each has its extents and its element type, and an argument its attributes.
    arguments: list[tuple[str, str, str]]
    results: list[tuple[str, str]]


@dataclass
class Measurement:
    # With results, writable globals and static stack buffers.
    peak: int
    host_peak: int
    # Scalar arith and math ops that ran, other than those on indices.
    work: int
    leaked: int
    digests: list[str]
    non_finite: int
    overwritten: list[int]
    constants: int = 0
    faults: list[str] = field(default_factory=list)


def shell(command: Sequence[object], text: str = "") -> str:
    done = subprocess.run(
        list(map(str, command)), input=text, text=True, capture_output=True
    )
    if done.returncode:
        raise RuntimeError(
            f"{command[0]} exited {done.returncode}: {done.stderr[:400]}"
        )
    return done.stdout


def opt(text: str, pipeline: str) -> str:
    return shell(
        [LLVM / "bin/mlir-opt", f"--pass-pipeline=builtin.module({pipeline})"], text
    )


def bufferize(model: Path, via: str) -> str:
    """`via` is a command that takes the model, or `upstream:` and a key of UPSTREAM."""
    if not via.startswith("upstream:"):
        return shell([*shlex.split(via), model])
    text = model.read_text()
    return opt(
        text, (TOSA + "," if "tosa." in text else "") + UPSTREAM[via.split(":")[1]]
    )


def extents(dims: str) -> list[int]:
    return [BATCH if d == "?" else int(d) for d in dims.split("x")[:-1]]


def byte_size(dims: str, element: str) -> int:
    bits = 64 if element == "index" else int(re.findall(r"\d+", element)[0])
    return math.prod(extents(dims)) * -(-bits // 8)


def total_bytes(ir: str, prefix: str) -> int:
    """Of the buffers that hold data, and not another buffer's descriptor."""
    return sum(
        byte_size(dims, element)
        for dims, element, _ in re.findall(f"{prefix}.*? : {MEMREF}", ir)
        if element != "memref"
    )


def leaf_nest(
    lines: list[str], start: int
) -> tuple[list[re.Match[str]], list[str]] | None:
    """The loops and body of a rectangular perfect nest at `start` that only computes."""
    loops: list[re.Match[str]] = []
    while loop := LOOP.match(lines[start + len(loops)]):
        if {outer[2] for outer in loops} & set(loop.group(3, 4, 5)):
            return None
        loops.append(loop)
    if not loops:
        return None
    # Attributes may follow.
    end = next(
        i for i in range(start, len(lines)) if lines[i].startswith(loops[-1][1] + "}")
    )
    body = lines[start + len(loops) : end]
    perfect = all(
        line.startswith(loop[1] + "}")
        for line, loop in zip(
            lines[end : end + len(loops)], reversed(loops), strict=False
        )
    )
    if not perfect or any(
        re.search(r"scf\.(for|while)|memref\.(de)?alloc\b|call @|async\.", line)
        for line in body
    ):
        return None
    return loops, body


def instrument(ir: str, execute: bool) -> str:
    """Count the work of each loop nest and tell the allocator each allocation's pool."""
    lines, at = ir.splitlines(), 0
    out: list[str] = []

    def emit(expression: str) -> str:
        out.append(f"%meter{len(out)} = {expression} : index")
        return f"%meter{len(out) - 1}"

    def call(name: str, value: str) -> None:
        out.append(f"func.call @{name}({value}) : (index) -> ()")

    while at < len(lines):
        line, span = lines[at], 1
        if nest := leaf_nest(lines, at):
            loops, body = nest
            count = emit(
                f"arith.constant {sum(bool(ARITHMETIC.search(op)) for op in body)}"
            )
            for loop in loops:
                trips = emit(
                    f"arith.ceildivsi {emit(f'arith.subi {loop[4]}, {loop[3]}')}, {loop[5]}"
                )
                count = emit(f"arith.muli {count}, {trips}")
            call("meter_work", count)
            span = 2 * len(loops) + len(body)
            out += lines[at : at + span] if execute else []
        elif "memref.alloc(" in line:
            call("meter_pool", emit(f"arith.constant {int(HOST in line)}"))
            # The meter aligns to 64 by itself.
            out.append(re.sub(r" \{.*\} :", " :", line))
        elif "memref.global" in line and not execute:
            out.append(re.sub(r"= dense_resource<\S+>", "= uninitialized", line))
        # Skipped copies leave garbage.
        elif execute or not re.search(r"memref\.copy |cf\.assert ", line):
            if ARITHMETIC.search(line):
                call("meter_work", emit("arith.constant 1"))
            out.append(line)
        at += span
    out.insert(
        out.index("}"),
        "func.func private @meter_work(index)\nfunc.func private @meter_pool(index)",
    )
    return "\n".join(out)


def refuse_host_compute(ir: str) -> None:
    """On a CPU, computing straight on the host pool would work, and would look like a perfect swap."""
    host: set[str] = set()
    for line in ir.splitlines():
        if "func.func" in line:
            host.clear()
        if (
            access := re.search(r"memref\.(?:load|store \S+,) (%[\w#]+)\[", line)
        ) and access[1] in host:
            raise RuntimeError(f"computes on the host pool: {line.strip()}")
        if made := re.match(
            r" *(%\w+) = (?:memref\.(?:view|subview|\w*cast|\w+_shape) (%\w+))?", line
        ):
            (host.add if HOST in line or made[2] in host else host.discard)(made[1])


def build(
    ir: str, entry: str, library: Path, level: str, runtime: str = "runtime.c"
) -> None:
    """Links loops and the runtime into a shared library, with a C wrapper for `entry`."""
    header = rf"^(  func\.func .*@{entry}\(.*?)( attributes \{{.*\}})? \{{$"
    wrapped = r"\1 attributes {llvm.emit_c_interface} {"
    lowered = opt(re.sub(header, wrapped, ir, count=1, flags=re.M), TO_LLVM)
    code = shell([LLVM / "bin/mlir-translate", "--mlir-to-llvmir"], lowered)
    command: list[object] = [
        LLVM / "bin/clang",
        *level.split(),
        "-w",
        "-shared",
        "-fPIC",
        "-o",
        library,
    ]
    command += [Path(__file__).with_name(runtime), "-x", "ir", "-"]
    command += ["-Wl,-Bsymbolic", f"-L{LLVM}/lib", f"-Wl,-rpath,{LLVM}/lib", "-lm"]
    runtimes = ("c_runner_utils", "float16_utils", "async_runtime")
    shell([*command, *(f"-lmlir_{name}" for name in runtimes)], code)


def read_signature(model: Path) -> Signature:
    header = r"func\.func (?:public )?@(\w+)\((.*?)\) -> (.*)"
    name, arguments, results = re.findall(header, model.read_text())[0]
    tensor = r"tensor<((?:[\d?]+x)*)(\w+)>"
    return Signature(
        name,
        re.findall(tensor + r"( \{.*?\})?", arguments),
        re.findall(tensor, results),
    )


class Call:
    """The arguments and results of a call of a library's entry point."""

    def __init__(self, library: Path, signature: Signature, fills: bool) -> None:
        self.code, self.signature = ctypes.CDLL(str(library)), signature
        self.buffers: list[mmap.mmap] = []
        self.descriptors: list[ctypes.Array[Word]] = []
        for seed, (dims, element, attributes) in enumerate(signature.arguments):
            shape = extents(dims)
            buffer = mmap.mmap(
                -1, byte_size(dims, element) or 1, mmap.MAP_PRIVATE | MAP_NORESERVE
            )
            address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
            if fills:
                low = 0.01 if "nonnegative" in attributes else -0.25
                self.code.fill(
                    Word(address),
                    Word(math.prod(shape)),
                    KINDS.index(element),
                    Word(seed),
                    ctypes.c_double(low),
                    ctypes.c_double(0.25),
                )
            strides = [math.prod(shape[i + 1 :]) for i in range(len(shape))]
            fields = [address, address, 0, *shape, *strides]
            self.buffers.append(buffer)
            self.descriptors.append((Word * len(fields))(*fields))
        self.inputs = [bytes(buffer) for buffer in self.buffers if fills]
        sizes = [3 + 2 * len(extents(dims)) for dims, _ in signature.results]
        self.starts = [sum(sizes[:index]) for index in range(len(sizes))]
        self.returned = (Word * sum(sizes))()

    def run(self) -> None:
        self.code[f"_mlir_ciface_{self.signature.name}"](
            self.returned, *self.descriptors
        )

    def free_results(self) -> None:
        given = {descriptor[0] for descriptor in self.descriptors}
        for start in self.starts:
            if self.returned[start] not in given:
                self.code._mlir_memref_to_llvm_free(Word(self.returned[start]))


def invoke(library: Path, signature: Signature, execute: bool) -> Measurement:
    call = Call(library, signature, fills=execute)
    Word.in_dll(call.code, "poison").value = execute
    call.run()
    digests, non_finite = [], 0
    if execute:
        for start, (dims, element) in zip(call.starts, signature.results, strict=True):
            size, count = byte_size(dims, element), math.prod(extents(dims))
            data = call.returned[start + 1] + call.returned[start + 2] * size // count
            digests.append(hashlib.sha256(ctypes.string_at(data, size)).hexdigest())
            non_finite += call.code.count_non_finite(
                Word(data), Word(count), KINDS.index(element)
            )
        call.free_results()
    overwritten = [
        index
        for index, old in enumerate(call.inputs)
        if old != bytes(call.buffers[index])
        and not re.search(r"stow\.(donate|alias)", signature.arguments[index][2])
    ]
    peak, live = ((Word * 2).in_dll(call.code, name) for name in ("peak", "live"))
    work = Word.in_dll(call.code, "work").value
    return Measurement(
        peak[0], peak[1], work, sum(live), digests, non_finite, overwritten
    )


def run(model: Path, ir: str, execute: bool) -> Measurement:
    loops = opt(ir, TO_LOOPS)
    refuse_host_compute(loops)
    signature = read_signature(model)
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as child:
        library = Path(folder, "model.so")
        build(instrument(loops, execute), signature.name, library, "-O0 -mcmodel=large")
        result = child.submit(invoke, library, signature, execute).result()
    add_static_bytes(result, ir)
    return result


def add_static_bytes(result: Measurement, ir: str) -> None:
    symbol = r'memref\.global (?:"\w+" )?'
    result.peak += total_bytes(ir, f"{symbol}@") + total_bytes(ir, r"memref\.alloca\(")
    result.constants = total_bytes(ir, f"{symbol}constant")


def find_faults(model: Path, result: Measurement) -> list[str]:
    """How a full run differs from that of upstream's pipeline."""
    wanted = run(model, bufferize(model, "upstream:fuse"), execute=True)
    assert not wanted.non_finite, "with NaN or infinity, equal results prove nothing"
    pairs = enumerate(zip(result.digests, wanted.digests, strict=True))
    faults = [f"result {i} differs" for i, (a, b) in pairs if a != b]
    faults += [
        f"argument {i} overwritten"
        for i in result.overwritten
        if i not in wanted.overwritten
    ]
    if result.leaked:
        faults.append(f"{result.leaked} bytes leaked")
    return faults


def measure(model: Path, ir: str) -> Measurement:
    """`ir` is the model on memrefs, in upstream's dialects."""
    execute = "small" in model.name
    result = run(model, ir, execute)
    result.faults = find_faults(model, result) if execute else []
    return result
