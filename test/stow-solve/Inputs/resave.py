"""Usage: resave.py CLEAN.csv. Each way to save the file must give the same plan."""

import re
import subprocess
import sys
from pathlib import Path


def plan(text: str) -> bytes:
    return subprocess.check_output(["stow-solve", "-"], input=text.encode())


clean = Path(sys.argv[1]).read_text()
header, rows = clean.split("\n", 1)
ways = {
    "CRLF": clean.replace("\n", "\r\n"),
    "CR": clean.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + clean,
    "blank lines": "\n \n" + clean.replace("\n", "\n\n,,,\n"),
    "no last newline": clean.rstrip(),
    "quotes": re.sub(r"(\w+)", r'"\1"', clean),
    "spaces": re.sub(r"(\w+)", r" \1\t", clean),
    "upper case": header.upper() + "\n" + rows,
    "semicolons": clean.replace(",", ";"),
    "separator line": "sep=;\n" + clean.replace(",", ";"),
    "floats": re.sub(r"(\d+)", r"\1.0", clean),
    "tabs": clean.replace(",", "\t"),
    "trailing separators": clean.replace("\n", ",\n"),
    "unknown column": "kind," + header + "\n" + re.sub(r"(.+)", r"x,\1", rows),
}
for name, text in ways.items():
    assert plan(text) == plan(clean), name
