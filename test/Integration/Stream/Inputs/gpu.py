"""Streams seeded networks on the driver's stand-in, against stock MLIR on the CPU.

Arguments and results are all on the host, so the caller is that of the other tests.
"""

import re
import sys
from pathlib import Path
from unittest.mock import patch

import networks
import plans

sys.path.append(str(Path(__file__).parents[3] / "GPU/Inputs"))
from on_gpu import run_on_gpu  # noqa: E402


def make_exact(f):
    """Replaces the functions that need libdevice, whose last bits differ anyway."""

    def replace(call):
        result, name, x = call.groups()
        square = f"{result}_square = arith.mulf {x}, {x} : f32\n"
        positive = f"arith.addf {result}_square, %half : f32"
        if name == "exp":
            return f"{square}{result} = {positive}"
        return (
            f"{square}{result}_below = {positive}\n"
            f"{result} = arith.divf {x}, {result}_below : f32"
        )

    pattern = r"(%\w+) = math\.(tanh|sin|exp) (%\w+) : f32"
    f.lines = [re.sub(pattern, replace, line) for line in f.lines]
    f.callees = [make_exact(callee) for callee in f.callees]
    return f


def execute(program, count):
    """The stand-in itself rejects what is left allocated at exit."""
    return run_on_gpu(f"module attributes {{gpu.container_module}} {{\n{program}\n}}")


def run(functions, modules):
    """One at a time, since each module names its kernels alike."""
    with patch.object(networks.harness, "execute", execute):
        pairs = zip(functions, modules, strict=True)
        return [networks.run([f], [module])[0] for f, module in pairs]


def main():
    parser = plans.make_parser(__doc__)
    parser.set_defaults(ways=["gpu"], options=plans.ALL)
    given = parser.parse_args()
    functions = [make_exact(f) for f in networks.generate_all(given)]
    return networks.check(given, functions, run)


if __name__ == "__main__":
    sys.exit(main())
