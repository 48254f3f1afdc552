"""Prints a chain of merges, in which any link's buffer may reach the end.

usage: chain.py if|select|loop LINKS

@main prints the number of links that add one to the buffer.
"""

import sys

kind, links = sys.argv[1], int(sys.argv[2])


def add_one(new, old):
    return f"""{new} = memref.alloc() : !t
      linalg.fill ins(%one : i32) outs({new} : !t)
      linalg.add ins({new}, {old} : !t, !t) outs({new} : !t)"""


print("""!t = memref<16xi32>
func.func @chain(%yes: i1, %no: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %v0 = memref.alloc() : !t
  linalg.fill ins(%zero : i32) outs(%v0 : !t)""")
for link in range(links):
    old, new = f"%v{link}", f"%v{link + 1}"
    taken = "%no" if link % 3 else "%yes"
    if kind == "if":
        print(f"""{new} = scf.if {taken} -> !t {{
          {add_one("%sum", old)}
          scf.yield %sum : !t
        }} else {{
          scf.yield {old} : !t
        }}""")
    elif kind == "select":
        print(add_one(f"%sum{link}", old))
        print(f"{new} = arith.select {taken}, %sum{link}, {old} : !t")
    else:
        print(f"""%trips{link} = arith.index_castui {taken} : i1 to index
        {new} = scf.for %i = %c0 to %trips{link} step %c1 iter_args(%p = {old}) -> !t {{
          {add_one("%sum", "%p")}
          scf.yield %sum : !t
        }}""")
print(f"""%last = memref.load %v{links}[%c0] : !t
  return %last : i32
}}
func.func @main() {{
  %yes = arith.constant true
  %no = arith.constant false
  %count = call @chain(%yes, %no) : (i1, i1) -> i32
  vector.print %count : i32
  return
}}""")
