"""Converts between every two named layouts that have the same logical axes."""

import itertools
import re

from harness import Array, Index, Kernel, check, tensor_type

GROUPED = {
    "kcrs": "K C R S",
    "kcrsc4": "K C/4 R S C%4",
    "kcrsc4k4": "K/4 C/4 R S C%4 K%4",
    "kcrsc8k8": "K/8 C/8 R S C%8 K%8",
    "kcrsk4c4": "K/4 C/4 R S K%4 C%4",
    "krsck4": "K/4 R S C K%4",
    "krsck4c4": "K/4 R S C/4 K%4 C%4",
}
LAYOUTS = {
    "nchw": "N C H W",
    "nhwc": "N H W C",
    **{f"nchw{b}": f"N C/{b} H W C%{b}" for b in (4, 8, 32, 64)},
    "chwn4": "C/4 H W N C%4",
    "nhcw4": "N H C/4 W C%4",
    **GROUPED,
    **{f"g{name}": f"G {axes}" for name, axes in GROUPED.items()},
    **{f"kcrsc{b}": f"K C/{b} R S C%{b}" for b in (32, 64)},
    "krsc": "K R S C",
    "crskc4": "C/4 R S K C%4",
    "krsck8": "K/8 R S C K%8",
    "c11rs": "C 1 1 R S",
    **{f"c11rsc{b}": f"C/{b} 1 1 R S C%{b}" for b in (4, 8)},
    "c1rsc4": "C/4 1 R S C%4",
}
PAD = -7


def axes(layout: str) -> list[tuple[str, str, int]]:
    found = re.findall(r"(\w)([/%]?)(\d*)", LAYOUTS[layout])
    return [(name, sign, int(block or 1)) for name, sign, block in found]


def letters(layout: str) -> set[str]:
    return {name for name, _, _ in axes(layout)} - {"1"}


def lay_out(layout: str, sizes: dict[str, int]) -> Array:
    """Each element is numbered by its logical index."""
    physical = axes(layout)

    def at(index: Index) -> int:
        logical = dict.fromkeys(sizes, 0)
        for digit, (name, sign, block) in zip(index, physical, strict=True):
            logical[name] += digit * block if sign == "/" else digit
        number = 0
        for name, size in sizes.items():
            if logical[name] >= size:
                return PAD
            number = number * size + logical[name]
        return number

    shape = [b if s == "%" else -(-sizes[name] // b) for name, s, b in physical]
    return Array.build(shape, at)


def convert(source: str, target: str, padded: bool) -> Kernel:
    sizes = {"1": 1}
    for letter in sorted(letters(source)):
        block = max(b for name, _, b in axes(source) + axes(target) if name == letter)
        sizes[letter] = block + 2 if padded and block > 1 else 2 * block
    before, after = lay_out(source, sizes), lay_out(target, sizes)
    crops = ", ".join(
        f"{axis} to {extent}"
        for axis, (extent, (_, sign, _)) in enumerate(
            zip(after.shape, axes(target), strict=True)
        )
        if sign != "%"
    )
    modes = f"pad({PAD} : i32) crop [{crops}]" if padded else ""
    types = tensor_type(before.shape), tensor_type(after.shape)
    op = f"%r = stow.shuffle %a0 from {source} to {target} {modes} : {' -> '.join(types)}"
    return Kernel([(types[0], before)], [op], [("%r", types[1], after)])


assert len(LAYOUTS) == 31
pairs = [
    (source, target)
    for source, target in itertools.permutations(LAYOUTS, 2)
    if letters(source) == letters(target)
]
check([convert(*pair, padded) for pair in pairs for padded in (False, True)])
print(f"{len(pairs)} pairs")
