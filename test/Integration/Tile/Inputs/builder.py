"""Writes functions on tensors, an op at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

ADD = "%r = arith.addf %a0, %a1 : f32"
MULTIPLY = "%r = arith.mulf %a0, %a1 : f32"
SUM = "%r = arith.addf %a0, %out : f32"
SUM_PRODUCTS = "%p = arith.mulf %a0, %a1 : f32\n%r = arith.addf %out, %p : f32"


class Dynamic(int):
    """An extent that the types leave open. As a number it is its largest value."""

    def __new__(cls, largest: int, name: str, is_bounded: bool = True):
        extent = super().__new__(cls, largest)
        extent.name, extent.is_bounded = name, is_bounded
        return extent


def spell(extents: Sequence[int]) -> str:
    return f"[{', '.join(str(getattr(it, 'name', it)) for it in extents)}]"


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    element: str = "f32"

    @property
    def dynamic(self) -> list[Dynamic]:
        return [extent for extent in self.shape if isinstance(extent, Dynamic)]

    @property
    def type(self) -> str:
        extents = ("?x" if isinstance(it, Dynamic) else f"{it}x" for it in self.shape)
        return f"tensor<{''.join(extents)}{self.element}>"


def loops(count: int) -> list[str]:
    return [f"d{i}" for i in range(count)]


def typed(values: Sequence[Tensor]) -> str:
    names = ", ".join(value.name for value in values)
    return f"{names} : {types(values)}"


def types(values: Sequence[Tensor]) -> str:
    return ", ".join(value.type for value in values)


class Function:
    """In the text of an op, `$` stands for its result's type."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines = ["%zero = arith.constant 0.0 : f32"]
        self.lines.append("%half = arith.constant 0.5 : f32")
        self.arguments: list[Tensor] = []
        self.results: list[Tensor] = []
        self.callees: list[Function] = []
        # For each argument that is state, the result that replaces it.
        self.aliases: dict[Tensor, Tensor] = {}

    def write(self, is_private: bool = False) -> str:
        """Only the public function declares bounds."""
        signature, extents = [], {}
        for value in self.arguments:
            marks = []
            bounds = [extent.is_bounded for extent in value.dynamic]
            if bounds and all(bounds) and not is_private:
                marks.append(f"stow.bound = {list(value.shape)}")
            if value in self.aliases:
                marks.append(f"stow.alias = {self.results.index(self.aliases[value])}")
            signature.append(f"{value.name}: {value.type} {{{', '.join(marks)}}}")
            for dim, extent in enumerate(value.shape):
                if isinstance(extent, Dynamic):
                    extents.setdefault(
                        extent.name,
                        f"{extent.name}_at = arith.constant {dim} : index\n"
                        f"{extent.name} = tensor.dim {value.name}, {extent.name}_at"
                        f" : {value.type}",
                    )
        return "\n".join(
            [
                *(callee.write(is_private=True) for callee in self.callees),
                f"func.func {'private ' * is_private}@{self.name}"
                f"({', '.join(signature)}) -> ({types(self.results)}) {{",
                *extents.values(),
                *self.lines,
                f"return {typed(self.results)}\n}}\n",
            ]
        )

    def argument(self, *shape: int, element: str = "f32") -> Tensor:
        self.arguments.append(Tensor(f"%arg{len(self.arguments)}", shape, element))
        return self.arguments[-1]

    def emit(self, shape: Sequence[int], text: str, element: str = "f32") -> Tensor:
        value = Tensor(f"%v{len(self.lines)}", tuple(shape), element)
        self.lines.append(f"{value.name} = {text.replace('$', value.type)}")
        return value

    def call(self, layer: Callable[["Function", Tensor], Tensor], x: Tensor) -> Tensor:
        """Applies the layer in a private function, and passes its weights on."""
        callee = Function(f"{self.name}_{len(self.callees)}")
        self.callees.append(callee)
        callee.results = [result := layer(callee, callee.argument(*x.shape))]
        weights = callee.arguments[1:]
        passed = [x, *(self.argument(*w.shape, element=w.element) for w in weights)]
        names = ", ".join(value.name for value in passed)
        op = f"func.call @{callee.name}({names}) : ({types(passed)}) -> $"
        return self.emit(result.shape, op)

    def repeat(
        self, trips: int, init: Tensor, body: Callable[[Tensor, str], Tensor]
    ) -> Tensor:
        """The body gets the carried tensor and the counter."""
        loop = Tensor(f"%v{len(self.lines)}", init.shape)
        name = loop.name
        self.lines += [
            f"{name}_{n} = arith.constant {n} : index" for n in {0, 1, trips}
        ]
        self.lines.append(
            f"{name} = scf.for {name}_i = {name}_0 to {name}_{trips} step {name}_1 "
            f"iter_args({name}_old = {init.name}) -> {init.type} {{"
        )
        new = body(Tensor(f"{name}_old", init.shape), f"{name}_i")
        self.lines.append(f"scf.yield {typed([new])}\n}}")
        return loop

    def empty(self, shape: Sequence[int], element: str = "f32") -> Tensor:
        sizes = ", ".join(it.name for it in shape if isinstance(it, Dynamic))
        return self.emit(shape, f"tensor.empty({sizes}) : $", element)

    def zeros(self, shape: Sequence[int]) -> Tensor:
        into = typed([self.empty(shape)])
        return self.emit(shape, f"linalg.fill ins(%zero : f32) outs({into}) -> $")

    def named(self, op: str, inputs: Sequence[Tensor], shape: Sequence[int]) -> Tensor:
        into = typed([self.zeros(shape)])
        return self.emit(shape, f"linalg.{op} ins({typed(inputs)}) outs({into}) -> $")

    def generic(
        self,
        inputs: Sequence[tuple[Tensor, Sequence[str]]],
        init: Tensor,
        body: str,
        reductions: int = 0,
        written: Sequence[str] | None = None,
    ) -> Tensor:
        """The body reads %a0, %a1, ... and %out, and defines %r.

        The loops that index the result come first, unless `written` names others.
        """
        domain = loops(len(init.shape) + reductions)
        written = loops(len(init.shape)) if written is None else written
        maps = ", ".join(
            f"affine_map<({', '.join(domain)}) -> ({', '.join(indices)})>"
            for indices in [*(indices for _, indices in inputs), written]
        )
        kinds = ", ".join(
            '"parallel"' if d in written else '"reduction"' for d in domain
        )
        values = [value for value, _ in inputs]
        ins = f"ins({typed(values)})" if inputs else ""
        elements = "".join(f"%a{i}: {it.element}, " for i, it in enumerate(values))
        return self.emit(
            init.shape,
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"{ins} outs({typed([init])}) {{\n^bb0({elements}%out: {init.element}):\n"
            f"{body}\nlinalg.yield %r : {init.element}\n}} -> $",
            init.element,
        )

    def einsum(
        self,
        formula: str,
        *inputs: Tensor,
        order: str = "",
        body: str = "",
        init: Tensor | None = None,
    ) -> Tensor:
        """A sum of one or two factors, such as "bi,bo->io", with loops in `order`."""
        read, written = formula.split("->")
        pairs = list(zip(inputs, read.split(","), strict=True))
        extents = {}
        for value, letters in pairs:
            extents.update(zip(letters, value.shape, strict=True))
        order = order or "".join(dict.fromkeys([*written, *extents]))

        def indices(letters: str) -> list[str]:
            return [f"d{order.index(letter)}" for letter in letters]

        return self.generic(
            [(value, indices(letters)) for value, letters in pairs],
            init or self.zeros([extents[letter] for letter in written]),
            body or (SUM if len(inputs) == 1 else SUM_PRODUCTS),
            len(order) - len(written),
            indices(written),
        )

    def map(self, body: str, *inputs: Tensor, element: str = "f32") -> Tensor:
        """Inputs of a lower rank are broadcast along the last dimensions."""
        operands = [(value, loops(len(value.shape))) for value in inputs]
        return self.generic(operands, self.empty(inputs[0].shape, element), body)

    def add(self, left: Tensor, right: Tensor) -> Tensor:
        return self.map(ADD, left, right)

    def activate(self, x: Tensor) -> Tensor:
        return self.map("%r = math.tanh %a0 : f32", x)

    def add_position(self, x: Tensor, dim: int) -> Tensor:
        body = (
            f"%i = linalg.index {dim} : index\n"
            "%n = arith.index_cast %i : index to i32\n"
            "%f = arith.sitofp %n : i32 to f32\n%s = math.sin %f : f32\n"
            "%r = arith.addf %a0, %s : f32"
        )
        return self.map(body, x)

    def softmax(self, x: Tensor) -> Tensor:
        powers = self.map("%r = math.exp %a0 : f32", self.activate(x))
        inputs = [(powers, loops(len(x.shape)))]
        total = self.generic(inputs, self.zeros(x.shape[:-1]), SUM, reductions=1)
        return self.map("%r = arith.divf %a0, %a1 : f32", powers, total)

    def transpose(self, x: Tensor, order: list[int]) -> Tensor:
        into = self.empty([x.shape[dim] for dim in order])
        operands = f"ins({typed([x])}) outs({typed([into])})"
        return self.emit(
            into.shape, f"linalg.transpose {operands} permutation = {order}"
        )

    def widen(self, extent: int, by: int) -> int:
        if not isinstance(extent, Dynamic):
            return extent + by
        if not by:
            return extent
        name = f"%v{len(self.lines)}"
        self.lines.append(
            f"{name} = affine.apply affine_map<(n) -> (n + {by})>({extent.name})"
        )
        return Dynamic(extent + by, name, extent.is_bounded)

    def pad(self, x: Tensor, low: list[int], high: list[int]) -> Tensor:
        indices = ", ".join(f"%i{i}: index" for i in range(len(low)))
        return self.emit(
            [self.widen(n, a + b) for n, a, b in zip(x.shape, low, high, strict=True)],
            f"tensor.pad {x.name} low{low} high{high} {{\n^bb0({indices}):\n"
            f"tensor.yield %half : f32\n}} : {x.type} to $",
        )

    def slice(self, x: Tensor, dim: int, start: int, size: int, step: int) -> Tensor:
        rank = len(x.shape)
        offsets, sizes, strides = [0] * rank, list(x.shape), [1] * rank
        offsets[dim], sizes[dim], strides[dim] = start, size, step
        box = f"{offsets} {spell(sizes)} {strides}"
        return self.emit(sizes, f"tensor.extract_slice {x.name}{box} : {x.type} to $")

    def concat(self, dim: int, left: Tensor, right: Tensor) -> Tensor:
        shape = list(left.shape)
        shape[dim] += right.shape[dim]
        operands = f"{left.name}, {right.name} : ({left.type}, {right.type})"
        return self.emit(shape, f"tensor.concat dim({dim}) {operands} -> $")

    def concat_by_index(self, left: Tensor, right: Tensor) -> Tensor:
        """The form in which StableHLO's concatenation arrives."""
        body = "".join(f"%i{i} = linalg.index {i} : index\n" for i in range(4)) + (
            f"%n = arith.constant {left.shape[3]} : index\n"
            "%low = arith.cmpi ult, %i3, %n : index\n%r = scf.if %low -> f32 {\n"
            f"%e = tensor.extract {left.name}[%i0, %i1, %i2, %i3] : {left.type}\n"
            "scf.yield %e : f32\n} else {\n%j = arith.subi %i3, %n : index\n"
            f"%e = tensor.extract {right.name}[%i0, %i1, %i2, %j] : {right.type}\n"
            "scf.yield %e : f32\n}"
        )
        shape = [*left.shape[:3], left.shape[3] + right.shape[3]]
        return self.generic([], self.empty(shape), body)

    def spread(self, x: Tensor, low: int, step: int) -> Tensor:
        """The zeros between the pixels of a transposed convolution."""
        batch, height, width, channels = x.shape
        into = self.zeros([batch, low + height * step, width + 1, channels])
        box = f"[0, {low}, 1, 0] {spell(x.shape)} [1, {step}, 1, 1]"
        op = f"tensor.insert_slice {x.name} into {into.name}{box} : {x.type} into $"
        return self.emit(into.shape, op)

    def expand(self, x: Tensor, groups: list[list[int]], shape: list[int]) -> Tensor:
        op = f"tensor.expand_shape {x.name} {groups} output_shape {spell(shape)}"
        return self.emit(shape, f"{op} : {x.type} into $")

    def collapse(self, x: Tensor, groups: list[list[int]], shape: list[int]) -> Tensor:
        op = f"tensor.collapse_shape {x.name} {groups} : {x.type} into $"
        return self.emit(shape, op)

    def slide(
        self,
        op: str,
        x: Tensor,
        window: Tensor,
        channels: int,
        stride: int = 1,
        dilation: int = 1,
    ) -> Tensor:
        """A convolution or a pool."""
        plane = [
            (extent - (kernel - 1) * dilation - 1) // stride + 1
            for extent, kernel in zip(x.shape[1:3], window.shape, strict=False)
        ]
        steps = (
            f"{{strides = dense<{stride}> : tensor<2xi64>, "
            f"dilations = dense<{dilation}> : tensor<2xi64>}}"
        )
        return self.named(f"{op} {steps}", [x, window], [x.shape[0], *plane, channels])

    def convolve(
        self, x: Tensor, kernel: int, channels: int, stride: int = 1, dilation: int = 1
    ) -> Tensor:
        weights = self.argument(kernel, kernel, x.shape[3], channels)
        return self.slide("conv_2d_nhwc_hwcf", x, weights, channels, stride, dilation)

    def dense(self, x: Tensor, width: int) -> Tensor:
        weights = self.argument(x.shape[1], width)
        return self.named("matmul", [x, weights], [x.shape[0], width])
