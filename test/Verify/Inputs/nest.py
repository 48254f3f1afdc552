"""Prints a plan of nested loops on a second stream, each carrying a buffer.

usage: nest.py DEPTH
"""

import sys

depth = int(sys.argv[1])
print(f"""!b = memref<4xf32>
!arena = memref<{32 * depth}xi8>
func.func @f(%v0: !b, %n: index) {{
%arena = stow.arena "device" alignment 16 : !arena""")
for i in range(depth):
    offsets = f"[{32 * i}, {32 * i + 16}]"
    print(f"""%a{i} = stow.slot %arena{offsets} avoiding(%v{i} : !b) : !arena to !b
memref.copy %v{i}, %a{i} {{stow.stream = 1}} : !b to !b
%r{i} = affine.for %i{i} = 0 to %n iter_args(%v{i + 1} = %a{i}) -> !b {{""")
print(f"affine.yield %v{depth} : !b")
for i in range(depth - 1, 0, -1):
    print(f"}}\nmemref.copy %r{i}, %a{i} {{stow.stream = 1}} : !b to !b")
    print(f"affine.yield %a{i} : !b")
print("}\nreturn\n}")
