"""Prints the gradients of a deep ReLU network as linalg on tensors.

usage: step.py > step.mlir

The backward pass reads each layer's output long after it was made, which is what
swaps are for. The loss is half the squared norm of the last output.
"""

BATCH = 16384
WIDTHS = (1024, 2048, 3072, 2048, 2048, 4096, 2048, 3072, 2048, 2048, 3072, 2048, 1024)
ELEMENTWISE = f"""indexing_maps = [{", ".join(["#each"] * 3)}],
    iterator_types = ["parallel", "parallel"]"""

types: dict[str, str] = {}
body: list[str] = []


def declare(name: str, rows: int, columns: int) -> str:
    types[name] = f"tensor<{rows}x{columns}xf32>"
    return f"%{name}: {types[name]}"


def get_operands(name: str, left: str, right: str) -> str:
    """Makes the destination of `name`, whose type is known."""
    body.append(f'%{name}.empty = tensor.empty() : {types[name]} loc("{name}")')
    return f"ins(%{left}, %{right} : {types[left]}, {types[right]})"


def multiply(name: str, left: str, right: str, axes: tuple[str, str]) -> None:
    """`axes` indexes the operands, with rows i, columns j and sums over k."""
    inputs, result = get_operands(name, left, right), types[name]
    maps = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in (*axes, "i, j"))
    body.append(f"""%{name}.zeros = linalg.fill ins(%zero : f32)
    outs(%{name}.empty : {result}) -> {result} loc("{name}")
  %{name} = linalg.matmul indexing_maps = [{maps}] {inputs}
    outs(%{name}.zeros : {result}) -> {result} loc("{name}")""")


def gate(name: str, value: str, sign: str) -> None:
    """`value` where `sign` is positive, and zero elsewhere."""
    types[name] = result = types[value]
    body.append(f"""%{name} = linalg.generic {{{ELEMENTWISE}}}
    {get_operands(name, value, sign)} outs(%{name}.empty : {result}) {{
  ^bb0(%value: f32, %sign: f32, %out: f32):
    %positive = arith.cmpf ogt, %sign, %zero : f32
    %kept = arith.select %positive, %value, %zero : f32
    linalg.yield %kept : f32
  }} -> {result} loc("{name}")""")


def main() -> None:
    layers = range(1, len(WIDTHS))
    arguments = [declare("layer0", BATCH, WIDTHS[0])]
    for n in layers:
        arguments.append(declare(f"weights{n}", WIDTHS[n - 1], WIDTHS[n]))
        declare(f"sum{n}", BATCH, WIDTHS[n])
        multiply(f"sum{n}", f"layer{n - 1}", f"weights{n}", ("i, k", "k, j"))
        gate(f"layer{n}", f"sum{n}", f"sum{n}")

    error = f"layer{layers[-1]}"
    for n in reversed(layers):
        gate(f"delta{n}", error, f"layer{n}")
        error = f"error{n - 1}"
        types[f"gradient{n}"] = types[f"weights{n}"]
        types[error] = types[f"layer{n - 1}"]
        multiply(f"gradient{n}", f"layer{n - 1}", f"delta{n}", ("k, i", "k, j"))
        if n > 1:
            multiply(error, f"delta{n}", f"weights{n}", ("i, k", "j, k"))

    results = ", ".join(types[f"gradient{n}"] for n in layers)
    print("#each = affine_map<(i, j) -> (i, j)>")
    print(f"func.func @train({', '.join(arguments)}) -> ({results}) {{")
    print("  %zero = arith.constant 0.0 : f32", *body, sep="\n  ")
    print(f"  return {', '.join(f'%gradient{n}' for n in layers)} : {results}\n}}")


if __name__ == "__main__":
    main()
