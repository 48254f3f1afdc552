"""Writes a chain of branches, each of which may copy a buffer to a new slot."""

import sys

count = int(sys.argv[1])
print("""!b = memref<16xf32>
!arena = memref<128xi8>
func.func @f(%v0: !b, %out: !b, %c: i1) {
  %arena = stow.arena "device" alignment 64 : !arena""")
for i in range(count):
    print(f"""  cf.cond_br %c, ^copy{i}, ^join{i}(%v{i} : !b)
^copy{i}:
  %new{i} = stow.slot %arena[0, 64] avoiding(%v{i} : !b) : !arena to !b
  memref.copy %v{i}, %new{i} : !b to !b
  cf.br ^join{i}(%new{i} : !b)
^join{i}(%v{i + 1}: !b):""")
print(f"  memref.copy %v{count}, %out : !b to !b\n  return\n}}")
