"""Calls lowered kernels as a user would, and measures what they take."""

import math
import random
import re
import sys
from pathlib import Path

from execute import execute
from kernels import HOST, SLACK, dense

sys.path.append(str(Path(__file__).with_name("generated")))
import harness  # noqa: E402

MEMREF = r"memref<((?:[\d?]+x)*)(\w+)>"
TO_HOST = "llvm.call @allocate_next_on_host() : () -> ()"


def extents(dims):
    return list(map(int, dims.split("x")[:-1]))


def actual(dims, attributes):
    bound = re.search(r"stow\.bound = \[(\d+)", attributes)
    return f"{int(bound[1]) - SLACK}x" if bound else dims


def size(dims, element):
    bits = int(element[1:])
    return math.prod(extents(dims)) * (4 if bits == 24 else bits // 8)


def find_host_compute(planned):
    """The first line that uses the host pool, and is neither a swap nor a view."""
    tables = re.findall(rf"memref\.global .*?(@\w+).*{HOST}", planned)
    host = set()
    for line in planned.splitlines():
        if "func.func" in line:
            host = set(re.findall(r'(%\w+): [^%)]*"host"', line))
            continue
        if line.lstrip().startswith("^"):
            host -= set(re.findall(r"%\w+", line))
        defined, op = re.match(r" *(?:(%\w+)(?::\d+)? = )?(.*)", line).groups()
        uses_host = bool(host & set(re.findall(r"%[\w#]+", op)))
        is_view = re.match(r"stow\.slot|memref\.(\w*view|\w*cast|\w+_shape)", op)
        host.discard(defined)
        if is_view and uses_host or '"host"' in op:
            host.add(defined)
        elif op.startswith("memref.get_global") and op.split()[1] in tables:
            host.add(defined)
        elif uses_host and not re.match(
            r"stow\.swap|memref\.(dim|dealloc|extract_)|(func\.)?(return|call)", op
        ):
            return line.strip()
    return None


def print_checksum(name, dims, element):
    kind, axes = f"memref<{dims}{element}>", "ij"[: dims.count("x")]
    space = f"affine_map<({', '.join(axes)})"
    convert = {"i32": "bitcast", "i64": "trunci", "f32": "fptosi", "f64": "fptosi"}
    return f"""
      memref.store %start, %total[] : memref<i32>
      linalg.generic {{
          indexing_maps = [{space} -> ({", ".join(axes)})>, {space} -> ()>],
          iterator_types = [{", ".join(['"reduction"'] * len(axes))}]}}
          ins({name} : {kind}) outs(%total : memref<i32>) {{
      ^bb0(%x: {element}, %old: i32):
        %wide = arith.{convert.get(element, "extsi")} %x : {element} to i32
        %scaled = arith.muli %old, %factor : i32
        %new = arith.addi %scaled, %wide : i32
        linalg.yield %new : i32
      }}
      {name}_sum = memref.load %total[] : memref<i32>
      vector.print {name}_sum : i32"""


def write_caller(name, arguments, results):
    """Arguments 2 and 3 lie in read-only memory, where a write is fatal."""
    rng, tables, before, after, frees = random.Random(0), [], [], [], []
    for i, (dims, element, attributes) in enumerate(arguments, 1):
        value, kind = f"%a{i}", f"memref<{dims}{element}>"
        if "stow.arena" in attributes or "bufferize.result" in attributes:
            # `count_unallocated` counts it, so the allocator must not.
            before += [TO_HOST, f"{value} = memref.alloc() : {kind}"]
            frees.append(f"memref.dealloc {value} : {kind}")
        else:
            shape = extents(actual(dims, attributes))
            data = dense(rng, shape[-1], element) if shape else "0"
            if len(shape) == 2:
                rows = (dense(rng, shape[1], element) for _ in range(shape[0]))
                data = f"[{', '.join(rows)}]"
            static = f"memref<{actual(dims, attributes)}{element}>"
            tables.append(
                f'memref.global "private" {"constant" * (i in (2, 3))}'
                f" @{name}_given{i} : {static} = dense<{data}>"
            )
            before.append(f"%g{i} = memref.get_global @{name}_given{i} : {static}")
            before.append(f"{value} = memref.cast %g{i} : {static} to {kind}")
        if "stow.arena" not in attributes:
            after.append(print_checksum(value, dims, element))
    for i, (dims, element) in enumerate(results):
        after.append(print_checksum(f"%r{i}", dims, element))
        frees.append(f"memref.dealloc %r{i} : memref<{dims}{element}>")

    def listed(entries):
        return ", ".join(f"memref<{entry[0]}{entry[1]}>" for entry in entries)

    defined = ", ".join(f"%r{i}" for i in range(len(results)))
    passed = ", ".join(f"%a{i + 1}" for i in range(len(arguments)))
    call = (
        f"{defined}{' = ' * bool(results)}func.call @{name}(%zero, {passed})"
        f" : (index, {listed(arguments)}) -> ({listed(results)})"
    )
    body = "\n".join([*before, call, *after, *frees])
    return (
        "\n".join(tables)
        + f"""
      func.func @call_{name}() {{
        %zero = arith.constant 0 : index
        %start = arith.constant 0 : i32
        %factor = arith.constant 31 : i32
        %none = arith.constant 0 : i64
        %total = memref.alloca() : memref<i32>
        %before = llvm.call @count_allocations(%none) : (i64) -> i64
        {body}
        %after = llvm.call @count_allocations(%none) : (i64) -> i64
        %leaks = arith.subi %after, %before : i64
        %peak = llvm.call @take_peak() : () -> i64
        vector.print %leaks : i64
        vector.print %peak : i64
        vector.print str "next\\n"
        return
      }}"""
    )


def find_header(module):
    """The public function's name, its arguments, and the text of its results."""
    header = re.search(r"func\.func @(\w+)\((.*?)\)( -> .*?)? attributes", module)
    return header[1], re.findall(MEMREF + r"( \{.*?\})?", header[2]), header[3] or ""


def prepare_to_meter(module):
    """The allocator passes over the host pool, and aligns without padding."""
    module = re.sub(rf"(?m)^.*memref\.alloc\(.*{HOST}", rf"{TO_HOST}\n\g<0>", module)
    return re.sub(r"(memref\.alloc\([^)]*\)) \{.*\}", r"\1", module)


def count_unallocated(module, counts_given):
    """The bytes within the budget that the function does not allocate itself."""
    buffers = re.findall(rf"memref\.global.*_device_arena : {MEMREF}", module)
    buffers += [
        (actual(dims, attributes), element)
        for dims, element, attributes in find_header(module)[1]
        if '"host"' not in attributes
        and (counts_given or re.search("arena|result", attributes))
    ]
    if counts_given:
        buffers += [
            re.search(MEMREF, line).groups()
            for symbol in set(re.findall(r"get_global (@\w+)", module))
            for line in re.findall(rf"constant {symbol} .*", module)
            if HOST not in line
        ]
    return sum(size(*buffer) for buffer in buffers)


def call_on_random_data(modules):
    parts, calls = [], []
    for module in modules:
        name, arguments, results = find_header(module)
        body = "\n".join(module.strip().splitlines()[1:-1])
        parts.append(re.sub(r"@(__constant|stow_check)", rf"@{name}\1", body))
        parts.append(write_caller(name, arguments, re.findall(MEMREF, results)))
        calls.append(f"call @call_{name}() : () -> ()")
    main = "\n".join(["func.func @main() {", *calls, "return\n}"])
    program = "\n".join([*parts, main, harness.ALLOCATOR])
    return harness.read_outcomes(execute(program, count=True))


def run_kernels(modules, counts_given, programs=None):
    """Runs the one public function of each lowered module.

    Those that come from generated `programs` get the inputs of these.
    """
    metered = list(map(prepare_to_meter, modules))
    outcomes = (
        harness.run(programs, metered) if programs else call_on_random_data(metered)
    )
    return [
        outcome._replace(peak=outcome.peak + count_unallocated(module, counts_given))
        for outcome, module in zip(outcomes, modules, strict=True)
    ]
