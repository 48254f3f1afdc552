"""Checks JSON reports against the manual, and against the planned IR."""

import json
import re
import subprocess
import sys
from pathlib import Path


def find_keys(value):
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from find_keys(item)


def documented(report, manual):
    text = Path(manual).read_text()
    keys = set(find_keys(json.loads(Path(report).read_text())))
    assert not (missing := {key for key in keys if f"`{key}`" not in text}), missing


def check_pool(pool, is_entry):
    buffers = pool["buffers"]
    arena = pool.get("arena", {"size": 0})["size"]
    for buffer in buffers:
        room = buffers[buffer["inside"]]["size"] if "inside" in buffer else arena
        assert all(at + buffer["size"] <= room for at in buffer.get("offsets", []))
    outside = [each for each in buffers if "offsets" not in each]
    loads = (
        sum(each["size"] for each in outside if each["lower"] <= time < each["upper"])
        for time in (each["lower"] for each in outside)
    )
    assert not is_entry or arena + max(loads, default=0) == pool["total"], pool


def consistent(report, *programs):
    for program in programs:
        for arena in ("alloc", "argument", "global"):
            options = f"--stow-pipeline=arena={arena} lower=none report={report}"
            ir = subprocess.check_output(["stow-opt", program, options], text=True)
            reported = []
            for function in json.loads(Path(report).read_text())["functions"]:
                for pool in function["pools"]:
                    check_pool(pool, function["entry"])
                    reported += [
                        b["offsets"] for b in pool["buffers"] if "offsets" in b
                    ]
            slots = map(json.loads, re.findall(r"stow\.slot %\w+(\[.*?\])", ir))
            # A lent result is one more slot, at offset 0.
            assert sorted(filter(any, reported)) == sorted(filter(any, slots))
            assert any(map(any, reported))


{"documented": documented, "consistent": consistent}[sys.argv[1]](*sys.argv[2:])
