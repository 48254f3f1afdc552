"""Prints a module that is long in its trials, and one that fails meanwhile."""

T = "tensor<16x16xf32>"
chain = "\n".join(
    f"%v{i + 1} = linalg.matmul ins(%v{i}, %v0 : {T}, {T}) outs(%v0 : {T}) -> {T}"
    for i in range(150)
)
print(f"""
module {{
  func.func @long(%v0: {T}) -> {T} {{
    {chain}
    return %v150 : {T}
  }}
}}
module {{
  func.func private @use(memref<?xf32>)
  func.func @unbounded(%n: index) {{
    %a = memref.alloc(%n) : memref<?xf32>
    call @use(%a) : (memref<?xf32>) -> ()
    return
  }}
}}""")
