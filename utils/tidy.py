"""Runs clang-tidy on many source files at a time.

usage: tidy.py BUILD FILE...

Nearly all of clang-tidy's time goes into MLIR's headers, so files with equal flags are
joined into units that read them once. They are concatenated, not included, because some
checks look only at the main file. If a unit fails, the files at fault are checked
alone, so each message is about a file as the build compiles it.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = ["clang-tidy-22", "--quiet"]
MOST_FILES = 24
# What a file defines for itself, at the start of a line. A name that is missed here
# only costs time, if it clashes.
LOCAL_NAME = re.compile(
    r"^(?:(?:static|constexpr|const)\b[^(=;{]*?\b(\w+)\s*[(=;{[]"
    r"|(?:class|struct|enum class|enum|using(?! namespace)) (\w+)\b(?!::)"
    r"|int (main)\()",
    re.MULTILINE,
)


@dataclass
class Source:
    path: Path
    flags: tuple[str, ...]
    text: str

    def find(self, pattern: str) -> frozenset[str]:
        return frozenset(re.findall(pattern, self.text, re.MULTILINE))

    def get_names(self) -> set[str]:
        return {"".join(groups) for groups in LOCAL_NAME.findall(self.text)}

    def as_part(self) -> str:
        """The text as it can stand in another folder, and before other files."""

        def locate(match: re.Match[str]) -> str:
            beside = self.path.parent / match[1]
            return f'#include "{beside}"' if beside.exists() else match[0]

        macros = sorted(self.find(r"^#define (\w+)"))
        text = re.sub(r'#include "(.+)"', locate, self.text)
        return text + "".join(f"#undef {macro}\n" for macro in macros)


def read_sources(build: Path, paths: list[Path]) -> list[Source]:
    """A file that several targets compile gets the flags of the first."""
    flags: dict[Path, tuple[str, ...]] = {}
    for entry in json.loads((build / "compile_commands.json").read_bytes()):
        words = shlex.split(entry["command"])
        flags.setdefault(
            Path(entry["file"]).resolve(), tuple(words[: words.index("-o")])
        )
    return [
        Source(path, flags.get(path, ()), path.read_text("utf-8")) for path in paths
    ]


def make_units(sources: list[Source]) -> list[list[Source]]:
    """Joins files whose names mean the same together as apart."""
    units: list[tuple[object, set[str], list[Source]]] = []
    for source in sources:
        # Files that the build does not know, and C files, stay alone.
        is_joined = source.flags and source.path.suffix == ".cpp"
        spaces = source.find(r"^using namespace (.+);") - {"stow"}
        library = Path(os.path.relpath(source.path)).parts[:2]
        kind = (source.flags, library, spaces) if is_joined else source
        names = source.get_names()
        for other, taken, unit in units:
            if other == kind and not names & taken and len(unit) < MOST_FILES:
                taken |= names
                unit.append(source)
                break
        else:
            units.append((kind, names, [source]))
    return sorted((unit for _, _, unit in units), key=len, reverse=True)


def run_tidy(
    build: Path, unit: list[Source], *options: str
) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix="unit-", suffix=".cpp", dir=build
    ) as joined:
        first = unit[0]
        joined.write("".join(source.as_part() for source in unit))
        joined.flush()
        file = joined.name if len(unit) > 1 else str(first.path)
        flags = ["--", *first.flags[1:]] if first.flags else ["-p", str(build)]
        command = [
            *TIDY,
            f"--config-file={Path('.clang-tidy').resolve()}",
            *options,
            file,
            *flags,
        ]
        return subprocess.run(command, capture_output=True, text=True)


def find_blamed(unit: list[Source], messages: str) -> list[Source]:
    """The files in whose part of the unit there is an error."""
    lines = [
        int(line) for line in re.findall(r"/unit-\w+\.cpp:(\d+):\d+: error", messages)
    ]
    blamed, start = [], 1
    for source in unit:
        end = start + source.as_part().count("\n")
        if any(start <= line < end for line in lines):
            blamed.append(source)
        start = end
    return blamed


def check(build: Path, unit: list[Source], *options: str) -> bool:
    done = run_tidy(build, unit, *options)
    if done.returncode == 0:
        return True
    if len(unit) == 1:
        print(done.stdout + done.stderr, end="", flush=True)
        return False
    blamed = find_blamed(unit, done.stdout)
    rest = [source for source in unit if source not in blamed]
    half = len(unit) // 2
    parts = (
        [[each] for each in blamed] + [rest] if blamed else [unit[:half], unit[half:]]
    )
    return all([check(build, part, *options) for part in parts if part])


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    build, *paths = (Path(argument).resolve() for argument in sys.argv[1:])
    sources = read_sources(build, paths)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [pool.submit(check, build, unit) for unit in make_units(sources)]
        # In a unit, another file's use would hide that a declaration is unused.
        runs += [
            pool.submit(check, build, [source], "--checks=-*,misc-unused-using-decls")
            for source in sources
            if source.find(r"^\s*using [\w:]+;")
        ]
    sys.exit(not all(run.result() for run in runs))


if __name__ == "__main__":
    main()
