"""Draws a sweep as one page that needs no other file."""

import html
import math
from collections.abc import Callable, Sequence

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 860, 270, 90, 40, 36, 30
STYLE = """
:root { color-scheme: light dark; font: 13px system-ui, sans-serif; }
body { max-width: 860px; margin: 16px auto; }
h1 { font-size: 18px; } h2 { font-size: 14px; margin-bottom: 0; }
text { fill: currentColor; } circle { fill: #4c78b4; }
polyline { fill: none; stroke: #4c78b4; stroke-width: 2; }
.grid { stroke: #8884; } .mark { stroke: #d07a1f; stroke-dasharray: 4 3; }
"""


def _format_bytes(size: float) -> str:
    power = min(int(math.log2(max(size, 1))) // 10, 4)
    return f"{size / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def _format_seconds(seconds: float) -> str:
    power = min(max(-math.floor(math.log10(seconds or 1) / 3), 0), 3)
    return f"{seconds * 1000**power:.3g} {('s', 'ms', 'µs', 'ns')[power]}"


def _draw(
    budgets: Sequence[int],
    values: Sequence[float],
    marks: dict[int, str],
    spell: Callable[[float], str],
) -> str:
    span = math.log(budgets[-1] / budgets[0])
    low, high = min(values), max(values)
    # Times may span several powers of ten. A traffic of 0 has no logarithm.
    is_logarithmic = 0 < 10 * low < high

    def get_x(budget: float) -> float:
        share = math.log(budget / budgets[0]) / span if span else 0.5
        return round(LEFT + share * (WIDTH - LEFT - RIGHT), 1)

    def get_y(value: float) -> float:
        share = value / (high or 1)
        if is_logarithmic:
            share = math.log(value / low) / math.log(high / low)
        return round(HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM), 1)

    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        value = low * (high / low) ** share if is_logarithmic else high * share
        budget = budgets[0] * math.exp(span * share)
        y = get_y(value)
        parts += [
            f'<path class="grid" d="M{LEFT} {y}H{WIDTH - RIGHT}"/>',
            f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{spell(value)}</text>',
            f'<text x="{get_x(budget)}" y="{HEIGHT - 8}" text-anchor="middle">'
            f"{_format_bytes(budget)}</text>",
        ]
    for row, (marked, label) in enumerate(marks.items(), start=1):
        x = get_x(marked)
        anchor = "end" if x > WIDTH / 2 else "start"
        parts += [
            f'<path class="mark" d="M{x} {14 * row + 3}V{HEIGHT - BOTTOM}"/>',
            f'<text x="{x}" y="{14 * row}" text-anchor="{anchor}">'
            f"{label}: {_format_bytes(marked)}</text>",
        ]
    pairs = list(zip(budgets, values, strict=True))
    line = " ".join(f"{get_x(budget)},{get_y(value)}" for budget, value in pairs)
    parts.append(f'<polyline points="{line}"/>')
    parts += [
        f'<circle cx="{get_x(budget)}" cy="{get_y(value)}" r="4">'
        f"<title>{budget} bytes: {spell(value)}</title></circle>"
        for budget, value in pairs
    ]
    return f'<svg role="img" viewBox="0 0 {WIDTH} {HEIGHT}">{"".join(parts)}</svg>'


def draw_page(
    name: str, rows: Sequence[tuple[int, float, int]], marks: dict[int, str]
) -> str:
    """Each row is a budget, its seconds and its traffic."""
    budgets, seconds, traffic = zip(*rows, strict=True)
    title = f"{html.escape(name)}, by budget"
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title><style>{STYLE}</style>
<h1>{title}</h1>
<h2>Predicted time</h2>
{_draw(budgets, seconds, marks, _format_seconds)}
<h2>Traffic to and from the host</h2>
{_draw(budgets, traffic, marks, _format_bytes)}
</html>
"""
