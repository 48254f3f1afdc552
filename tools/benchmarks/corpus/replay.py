"""Runs a planned model against the clock of a model machine, with no code of the planner.

Ops run one at a time, and take the longer of their arithmetic and their operands' bytes.
The link carries one copy at a time each way: the latency, and then its bytes, of which
each contiguous run counts as a burst at least. A copy in an `async.execute` overlaps later
ops until it is awaited. A small model runs in full, and its bytes move only at that wait.
"""

import ctypes
import itertools
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from . import meter

DECLARATIONS = {
    "meter_pool": "(index)",
    "sim_dim": "(index, index, index)",
    "sim_touch": "(index, index)",
    "sim_use": "(index, index)",
    "sim_copy": "(index, index, index, index, index)",
    "sim_op": "(index)",
    "sim_after": "(index)",
    "sim_task": "()",
    "sim_token": "() -> index",
    "sim_wait": "(index)",
}
ACCESS = re.compile(r"memref\.(?:load|store \S+,) (%[\w#]+)\[.*\] : (memref<.*>)$")
COPY = re.compile(
    r" *memref\.copy (\S+), (\S+) (?:\{.*\} )?: (memref<.*>) to (memref<.*>)$"
)
COPY_OR_VIEW = re.compile(r"memref\.(copy|view|subview|\w*cast|\w+_shape|get_global) ")
TASK = re.compile(
    r"( *)(%\w+) = async\.execute (?:\[(.*?)\] )?(?:attributes \{.*\} )?\{$"
)


@dataclass(frozen=True)
class Machine:
    # Operations and bytes a second.
    flops: float
    bandwidth: float
    link: float
    latency: float
    # Whether arguments and constants lie in slow memory.
    given_is_slow: bool
    burst: int = 32

    def add_target(self, model: Path) -> str:
        link = f"to_host = {self.link:e}, from_host = {self.link:e}, latency = {self.latency:e}"
        target = (
            f'pools = [#stow.pool<name = "device">], flops = {self.flops:e}, '
            f"bandwidth = {self.bandwidth:e}, link = #stow.link<{link}, burst = {self.burst}>"
        )
        header = f"module attributes {{stow.target = #stow.target<{target}>}} {{"
        old = r"(?m)^module( @\w+)?( attributes \{.*\})? \{$"
        return re.sub(old, header, model.read_text(), count=1)


NPU = Machine(1e12, 1e13, 8e9, 2e-7, given_is_slow=True)
GPU = Machine(2e13, 1e12, 2.5e10, 1e-5, given_is_slow=False)

FAULTS = {
    "slow_touches": "operands of ops lie in slow memory",
    "early_uses": "operands of ops are still being copied in",
    "in_flight": "copies are never awaited",
}


@dataclass
class Replay:
    measured: meter.Measurement
    seconds: float
    # In both directions.
    bytes_moved: int
    copies: int


class Instrumenter:
    """Rewrites loops, copies and tasks into calls of clock.c."""

    def __init__(self, execute: bool) -> None:
        self.execute, self.names = execute, itertools.count()
        self.out: list[str] = []

    def value(self, expression: str) -> str:
        self.out.append(f"%sim{(n := next(self.names))} = {expression}")
        return f"%sim{n}"

    def constant(self, number: int) -> str:
        return self.value(f"arith.constant {number} : index")

    def call(self, name: str, *values: str) -> None:
        self.out.append(
            f"func.call @{name}({', '.join(values)}) : {DECLARATIONS[name]} -> ()"
        )

    def describe(
        self, memref: str, kind: str
    ) -> tuple[str, str, list[str], list[str], int]:
        """Address, offset, sizes, strides and element bytes."""
        dims, element, _ = re.findall(meter.MEMREF, kind)[0]
        rank, name = dims.count("x"), f"%sim{next(self.names)}"
        self.out.append(
            f"{name}:{2 + 2 * rank} = memref.extract_strided_metadata {memref} : {kind} -> "
            + ", ".join([f"memref<{element}>"] + ["index"] * (1 + 2 * rank))
        )
        address = self.value(
            f"memref.extract_aligned_pointer_as_index {memref} : {kind} -> index"
        )
        fields = [f"{name}#{i}" for i in range(2, 2 + 2 * rank)]
        return (
            address,
            f"{name}#1",
            fields[:rank],
            fields[rank:],
            meter.byte_size("", element),
        )

    def touch(self, lines: list[str], whole: bool) -> None:
        local = set(re.findall(r"(%\w+)(?::\d+)? = ", "\n".join(lines)))
        for memref, kind in {
            m[1]: m[2] for m in map(ACCESS.search, lines) if m
        }.items():
            if memref.split("#")[0] not in local:
                address, _, sizes, _, element = self.describe(memref, kind)
                size = self.constant(element)
                for extent in sizes if whole else []:
                    size = self.value(f"arith.muli {size}, {extent} : index")
                self.call("sim_touch", address, size)
                if whole and "strided<" not in kind:
                    self.call("sim_use", address, size)

    def nest(self, loops: list[re.Match[str]], body: list[str]) -> None:
        self.touch(body, whole=True)
        count = self.constant(sum(bool(meter.ARITHMETIC.search(op)) for op in body))
        for loop in loops:
            length = self.value(f"arith.subi {loop[4]}, {loop[3]} : index")
            trips = self.value(f"arith.ceildivsi {length}, {loop[5]} : index")
            count = self.value(f"arith.muli {count}, {trips} : index")
        self.call("sim_op", count)

    def copy(
        self, source: str, target: str, source_kind: str, target_kind: str
    ) -> None:
        a, a_offset, sizes, a_strides, element = self.describe(source, source_kind)
        b, b_offset, _, b_strides, _ = self.describe(target, target_kind)
        for dim in zip(sizes, a_strides, b_strides, strict=True):
            self.call("sim_dim", *dim)
        self.call("sim_copy", a, a_offset, b, b_offset, self.constant(element))

    def run(self, ir: str) -> str:
        lines, at = ir.replace("!async.token", "index").splitlines(), 0
        open_tasks: list[re.Match[str]] = []
        while at < len(lines):
            line, span = lines[at], 1
            if (nest := meter.leaf_nest(lines, at)) and not any(
                map(COPY_OR_VIEW.search, nest[1])
            ):
                self.nest(*nest)
                span = 2 * len(nest[0]) + len(nest[1])
                self.out += lines[at : at + span] if self.execute else []
            elif copy := COPY.match(line):
                self.copy(*copy.groups())
            elif task := TASK.match(line):
                self.call("sim_task")
                for token in task[3].split(", ") if task[3] else []:
                    self.call("sim_after", token)
                self.out.append("scf.execute_region {")
                open_tasks.append(task)
            elif open_tasks and line == open_tasks[-1][1] + "}":
                self.out += [
                    "}",
                    f"{open_tasks.pop()[2]} = func.call @sim_token() : () -> index",
                ]
            elif line.strip() == "async.yield":
                self.out.append("scf.yield")
            elif wait := re.match(r" *async\.await (\S+) ", line):
                self.call("sim_wait", wait[1])
            elif "memref.alloc(" in line:
                self.call("meter_pool", self.constant(int(meter.HOST in line)))
                self.out.append(re.sub(r" \{.*\} :", " :", line))
            elif "cf.assert " in line and not self.execute:
                pass  # what it checks was never computed or copied
            elif "memref.global" in line and not self.execute:
                self.out.append(
                    re.sub(r"= dense_resource<\S+>", "= uninitialized", line)
                )
            else:
                if ACCESS.search(line) or meter.ARITHMETIC.search(line):
                    self.touch([line], whole=False)
                    self.call("sim_op", self.constant(int(not ACCESS.search(line))))
                self.out.append(line)
            at += span
        end = (
            len(self.out)
            - 1
            - self.out[::-1].index(
                "}", 0 if "{-#" not in self.out else self.out[::-1].index("{-#")
            )
        )
        self.out[end:end] = [
            f"func.func private @{name}{kind}" for name, kind in DECLARATIONS.items()
        ]
        return "\n".join(self.out)


def invoke(
    library: Path, machine: Machine, signature: meter.Signature, execute: bool
) -> Replay:
    code = ctypes.CDLL(str(library))
    for name, number in asdict(machine).items():
        ctypes.c_double.in_dll(code, f"machine_{name}").value = number
    measured = meter.invoke(library, signature, execute)
    code.sim_end()

    def count(name: str) -> int:
        return meter.Word.in_dll(code, f"sim_{name}").value

    measured.faults = [
        f"{count(it)} {text}" for it, text in FAULTS.items() if count(it)
    ]
    seconds = ctypes.c_double.in_dll(code, "sim_seconds").value
    moved = count("bytes_in") + count("bytes_out")
    return Replay(measured, seconds, moved, count("copies"))


def replay(model: Path, ir: str, machine: Machine) -> Replay:
    """`ir` is the model after `lower=async`."""
    execute, signature = "small" in model.name, meter.read_signature(model)
    timed = Instrumenter(execute).run(meter.opt(ir, meter.TO_LOOPS))
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as child:
        library = Path(folder, "model.so")
        meter.build(timed, signature.name, library, "-O0 -mcmodel=large", "clock.c")
        result = child.submit(invoke, library, machine, signature, execute).result()
    meter.add_static_bytes(result.measured, ir)
    if execute:
        result.measured.faults += meter.find_faults(model, result.measured)
    return result
