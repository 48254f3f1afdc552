"""Parses a JSON dump of partitions, and prints it with one line for each op."""

import json
import sys

for function in json.load(sys.stdin)["functions"]:
    for partition in function["partitions"]:
        inputs, outputs = (
            " ".join(map(str, partition[key])) for key in ("inputs", "outputs")
        )
        print(f"{function['name']} ({inputs}) -> ({outputs})")
        for op in partition["ops"]:
            print(" ", *op["results"], "=", op["name"], *op["operands"])
    for number, value in enumerate(function["values"]):
        if "constant" in value:
            print(" ", number, "is", value["constant"])
