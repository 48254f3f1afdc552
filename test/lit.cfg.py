import os
from pathlib import Path

import lit.formats

source, build = Path(config.stow_source_dir), Path(config.stow_binary_dir)

config.name = "Stow"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
config.environment["LLVM_LIB_DIR"] = config.llvm_lib_dir
config.environment["PYTHONPATH"] = str(source / "utils")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# The packaged MLIR is not instrumented, so its allocators poison nothing.
config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"

config.substitutions += [
    ("%build", str(build)),
    ("%downstream", str(build / "test" / "downstream")),
    ("%generated", str(source / "test/Integration/Random/Inputs/generated")),
    ("%plugin", str(build / "lib" / "StowPlugin.so")),
    ("%python", config.python),
    ("%root", str(source)),
    # Reads a program in upstream dialects, runs @main and prints its output.
    ("%execute", f"{config.python} {source / 'utils' / 'execute.py'}"),
]
if (build / "lib" / "StowPlugin.so").exists() and "sanitize" not in build.name:
    config.available_features.add("plugin")
if "sanitize" in build.name:
    config.available_features.add("sanitizers")
