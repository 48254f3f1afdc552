"""Calls functions whose host buffers overlap other buffers, or only just do not.

Each call must print the program's value, or else stop and name the overlap.
"""

import os
import subprocess

from execute import LIBRARIES, lower, pipe

PRELUDE = """
!b = memref<4xi32>
!any = memref<?xi32, strided<[?], offset: ?>>
memref.global "private" @bytes : memref<64xi8> = dense<0> {alignment = 64}
memref.global "private" @state : !b = dense<0>
func.func private @read_state() -> i32 {
  %c0 = arith.constant 0 : index
  %state = memref.get_global @state : !b
  %x = memref.load %state[%c0] : !b
  return %x : i32
}
"""
CONSTANTS = "\n".join(f"%c{i} = arith.constant {i} : index" for i in range(64))
HOST = '{stow.pool = "host"}'
FILL = "linalg.fill ins(%seven : i32) outs(%a0 : !b)"


def at(byte):
    return f"memref.view %bytes[%c{byte}][] : memref<64xi8> to !b", "!b"


def strided(first, count, stride):
    return (
        f"memref.reinterpret_cast %words to offset: [%c{first}], sizes: [%c{count}],"
        f" strides: [%{'back' if stride < 0 else f'c{stride}'}]"
        " : memref<16xi32> to !any"
    ), "!any"


def dynamic(byte, count):
    kind = "memref<?xi32>"
    return f"memref.view %bytes[%c{byte}][%c{count}] : memref<64xi8> to {kind}", kind


STATE = "memref.get_global @state : !b", "!b"


def run(text, options):
    planned = pipe(["stow-opt", f"--stow-pipeline={options}"], text)
    folder = os.environ["LLVM_LIB_DIR"]
    libraries = ",".join(f"{folder}/lib{name}.so" for name in LIBRARIES)
    return subprocess.run(
        ["stdbuf", "-o0", "mlir-runner", "-O0", "--entry-point-result=void"]
        + ["--disable-symbolication", f"--shared-libs={libraries}"],
        input=lower(planned),
        text=True,
        capture_output=True,
    )


def check(name, arguments, body, hosts=(0,), options=""):
    """@step must write 7 to its first argument, and leave an i32 in %x."""
    types = ", ".join(kind for _, kind in arguments)
    formal = ", ".join(
        f"%a{i}: {kind} {HOST * (i in hosts)}" for i, (_, kind) in enumerate(arguments)
    )
    made = "\n".join(f"%a{i} = {op}" for i, (op, _) in enumerate(arguments))
    passed = ", ".join(f"%a{i}" for i in range(len(arguments)))
    # An indirect call stands for a caller outside the module.
    done = run(
        f"""{PRELUDE}
        func.func @step({formal}) -> i32 {{
          {CONSTANTS}
          %seven = arith.constant 7 : i32
          {FILL}
          {body}
          %first = memref.load %a0[%c0] : !b
          %sum = arith.addi %first, %x : i32
          return %sum : i32
        }}
        func.func @main() {{
          {CONSTANTS}
          %back = arith.constant -1 : index
          %bytes = memref.get_global @bytes : memref<64xi8>
          %words = memref.view %bytes[%c0][] : memref<64xi8> to memref<16xi32>
          {made}
          %step = func.constant @step : ({types}) -> i32
          %r = func.call_indirect %step({passed}) : ({types}) -> i32
          vector.print %r : i32
          return
        }}""",
        options,
    )
    print(f"{name}: {'stops: ' * bool(done.returncode)}{done.stdout.strip()}")


def total(kind):
    return f"""
      %zero = arith.constant 0 : i32
      %n = memref.dim %a1, %c0 : {kind}
      %x = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i32 {{
        %e = memref.load %a1[%i] : {kind}
        %t = arith.addi %s, %e : i32
        scf.yield %t : i32
      }}"""


def check_pair(name, other, **more):
    check(name, [at(16), other], total(other[1]), **more)


check_pair("same", at(16), hosts=(0, 1))
check_pair("last element", at(28))
check_pair("first element", at(4), hosts=(1,))
check_pair("just after", at(32), hosts=(0, 1))
check_pair("just before", at(0))
check_pair("neither on the host", at(28), hosts=())
check_pair("dynamic", dynamic(0, 5))
check_pair("dynamic, just before", dynamic(0, 4))
check_pair("empty", dynamic(20, 0))
check_pair("strided", strided(0, 3, 2))
check_pair("strided, just before", strided(1, 2, 2))
check_pair("backwards", strided(10, 4, -1))
check_pair("backwards, just after", strided(11, 4, -1))
check_pair("strided and empty", strided(6, 0, 1))

READ = "%x = memref.load %a1[%c0] : !b\n%y = memref.load %a2[%c0] : !b"
check("two that are only read", [at(0), at(16), at(16)], READ, hosts=(0, 1, 2))
WRITE = f"{READ}\nmemref.store %x, %a1[%c1] : !b\nmemref.store %y, %a2[%c1] : !b"
check("three written", [at(0), at(16), at(32)], WRITE, hosts=(0, 1, 2))
check("the last two of three", [at(0), at(16), at(28)], WRITE, hosts=(0, 1, 2))

CALL = "%x = func.call @read_state() : () -> i32"
check("a callee's global", [STATE], CALL)
check("another global", [at(0)], CALL)
check(
    "an indirect callee's global",
    [STATE],
    "%f = func.constant @read_state : () -> i32\n"
    "%x = func.call_indirect %f() : () -> i32",
)
check(
    "a loaded buffer",
    [
        at(0),
        (
            "memref.alloca() : memref<!b>\nmemref.store %a0, %a1[] : memref<!b>",
            "memref<!b>",
        ),
    ],
    "%b = memref.load %a1[] : memref<!b>\n%x = memref.load %b[%c0] : !b",
)
