"""Uses the page as a reader does, with the mouse and the keyboard."""

import json
import random
import subprocess
from pathlib import Path

from browser import open_tab

INPUTS = Path(__file__).parent
MARKUP = '</script><script>window.ran = 1</script><img src=x onerror="ran = 1"><!--'
ODD_TEXT = " &amp; {{plan}} \u2028 \\u0041"


def plan(program, options="", fits=True):
    command = ["stow-opt", program, f"--stow-plan-memory=report=p.html {options}"]
    assert (subprocess.run(command, capture_output=True).returncode == 0) == fits
    tab.open(Path("p.html"))


def solve(problem, *options):
    command = ["stow-solve", problem, "--report=p.html", "--effort=low", *options]
    subprocess.run(command, capture_output=True, check=True)
    tab.open(Path("p.html"))


def read(selector):
    return tab.evaluate(f"document.querySelector('{selector}').textContent")


def locate(chart, test):
    """The pixel near the start of the first rectangle that passes the test."""
    return tab.evaluate(f"""(() => {{
        const [x, y, width, height] = {chart}.getBox({chart}.scene.rectangles.find(r => {test}));
        const corner = {chart}.element.getBoundingClientRect();
        return [corner.x + x + Math.min(width / 2, 4), corner.y + y + height / 2];
    }})()""")


def named(name):
    return locate("memoryChart", f"r.buffer && r.buffer.name === {json.dumps(name)}")


def hover(pixel):
    tab.mouse("Moved", *pixel)
    return None if tab.evaluate("tooltip.hidden") else read("#tooltip")


def get_opacity(pixel):
    """Just below the pixel, which may be on a grid line."""
    return tab.evaluate(f"""(() => {{
        const corner = memoryChart.element.getBoundingClientRect();
        return memoryChart.context.getImageData({pixel[0]} - corner.x, {pixel[1]} - corner.y + 3, 1, 1).data[3];
    }})()""")


def click(selector):
    box = tab.evaluate(
        f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"
    )
    for action in ("Pressed", "Released"):
        tab.mouse(action, box["x"] + 5, box["y"] + 5, button="left", clickCount=1)


def get_view():
    return tab.evaluate("memoryChart.view")


def check_quiet():
    requests = [
        each["request"]["url"] for each in tab.seen("Network.requestWillBeSent")
    ]
    assert requests == [Path("p.html").resolve().as_uri()], requests
    faults = tab.seen("Runtime.exceptionThrown")
    faults += [e for e in tab.seen("Log.entryAdded") if e["entry"]["level"] == "error"]
    assert not faults, faults


def test_figures_and_hover():
    plan(INPUTS / "example.mlir", "budget=2KiB")
    for text in (
        "1,408 bytes",
        "fits, 640 B to spare",
        "proved optimal",
        "8 µs without",
    ):
        assert text in read("#figures"), read("#figures")
    assert "it is marked stow.external" in read("#unplanned")
    for text in ("memref.copy", "memref<256xf32>", "net.py:3:1", "1,024 bytes"):
        assert text in hover(named("early"))
    assert hover((3, 3)) is None

    copy = hover(locate("swapChart", "r.color === 'from-host'"))
    assert "stow.swap_in" in copy and "Stall6.04 µs" in copy, copy
    assert read("#swap-key") == "stall"
    assert tab.evaluate("memoryChart.marked[0].buffer.name") == "late"


def test_zoom():
    whole, pixel = get_view(), named("late")
    tab.mouse("Wheel", *pixel, deltaX=0, deltaY=-300)
    near = get_view()
    assert near["x1"] - near["x0"] < 0.6 * (whole["x1"] - whole["x0"])
    assert near["y1"] == whole["y1"] and "late" in hover(pixel)
    pixel = named("late")
    tab.mouse("Moved", *pixel)
    tab.mouse("Pressed", *pixel, button="left", clickCount=1)
    tab.mouse("Moved", pixel[0] + 50, pixel[1], button="left")
    tab.mouse("Released", pixel[0] + 50, pixel[1], button="left", clickCount=1)
    assert abs(named("late")[0] - pixel[0] - 50) < 3
    click('[data-key="0"]')
    assert get_view() == whole
    click('[data-key="+"]')
    assert get_view()["y0"] > 0
    click('[data-key="0"]')


def test_search():
    tab.type("#search", "FILL net.py:5")
    assert read("#found") == "1 found" and "small" in read("#list")
    assert get_opacity(named("early")) < 100 < get_opacity(named("small"))
    whole = get_view()
    click("#list tr")
    assert get_view() != whole and "small" in hover(named("small"))


def test_over_budget():
    plan(INPUTS / "example.mlir", "budget=1KiB", fits=False)
    assert "over by 384 B" in read("#figures")


def test_refusal():
    program = INPUTS.parents[2] / "examples/resnet/resnet.mlir"
    options = "--stow-pipeline=budget=1KiB skip=tile report=p.html,p.json"
    assert subprocess.run(
        ["stow-opt", program, options], capture_output=True
    ).returncode
    tab.open(Path("p.html"))
    refusal = json.loads(Path("p.json").read_text())["refusal"]
    other, figures = refusal["without_swaps"], read("#figures")

    def shown(function, value):
        return tab.evaluate(f"{function}({value})")

    for text in (
        f"Least budget{shown('formatBytes', refusal['least_budget'])}{refusal['cause']}",
        f"Least without swaps{shown('formatBytes', other['least_budget'])}",
        f"{shown('formatSeconds', other['seconds'])}, against"
        f" {shown('formatSeconds', refusal['seconds'])} with them",
    ):
        assert text in figures, (text, figures)
    plan(INPUTS / "example.mlir", "budget=2KiB")
    assert "Least" not in read("#figures")


def test_slots_inside_others():
    plan(INPUTS / "nested.mlir")
    for index in range(4):
        tab.evaluate(
            f"select('#function').value = {index}; select('#function').onchange()"
        )
        assert tab.evaluate(
            """shown.rectangles.some(r => r.depth) === (shown.function.name !== 'calls')"""
        )
        # Nothing is counted twice.
        assert tab.evaluate(
            "!shown.function.entry || shown.peak.bytes <= shown.pool.total"
        )


def test_names_stay_text():
    raw = (MARKUP + ODD_TEXT).encode() + b"\xff\x00"
    name = '"' + "".join(f"\\{byte:02X}" for byte in raw) + '"'
    Path("odd.mlir").write_text(f"""
      module attributes {{stow.target = #stow.target<pools = [#stow.pool<name = {name}>]>}} {{
        func.func @{name}(%x: f32) {{
          %a = memref.alloc() : memref<8xf32> loc({name}({name}:1:1))
          linalg.fill ins(%x : f32) outs(%a : memref<8xf32>)
          return
        }}
      }}""")
    plan("odd.mlir")
    text = raw.decode(errors="replace")
    assert hover(named(text)).count(text) == 2
    assert all(text in read(each) for each in ("#function", "#pool", "#list"))
    assert tab.evaluate(
        "[window.ran, document.images.length, document.scripts.length]"
    ) == [None, 0, 2]


def test_nothing_to_show():
    for text in ("module {}", "func.func @f() { return }"):
        Path("empty.mlir").write_text(text)
        plan("empty.mlir")
        assert tab.evaluate("empty.hidden") == ("func" in text)
        check_quiet()


def test_solver_model():
    solve(INPUTS.parent.parent / "stow-solve/Inputs/whole-model.json")
    assert "whole-model.json:6" in hover(named('xé"'))


def test_times_past_doubles():
    """Nanoseconds since 1970 are past 2^53, where a double is no longer exact."""
    for start, others in ((2**62, ""), (-(2**63), ""), (2**62, "early,0,1,2\n")):
        rows = f"a,{start},{start + 1},4\nb,{start + 1},{start + 3},3\n{others}"
        Path("late.csv").write_text("id,lower,upper,size\n" + rows)
        solve("late.csv")
        assert f"[{start}, {start + 1})" in hover(named("a"))
        assert f"[{start + 1}, {start + 3})" in hover(named("b"))
        assert tab.evaluate("shown.peak.bytes") == 4
        label = tab.evaluate("memoryChart.scene.formatX(memoryChart.view.x1)")
        assert label == f"{start + 3:,}", label


def test_sizes_past_doubles():
    Path("huge.csv").write_text(f"id,lower,upper,size\na,0,1,{2**60 + 1}\n")
    solve("huge.csv")
    assert f"{2**60 + 1:,} bytes" in hover(named("a"))
    assert f"{2**60 + 1:,} bytes" in read("#figures")


def test_load_and_stacking_against_brute_force():
    rng = random.Random(0)
    for _ in range(20):
        buffers = []
        for _ in range(rng.randint(1, 12)):
            lower = rng.randrange(12)
            buffer = {
                "size": rng.randrange(6),
                "lower": lower,
                "upper": lower + rng.randint(1, 6),
            }
            buffers.append(buffer | rng.choice([{}, {"offsets": [rng.randrange(10)]}]))
        pool = {"arena": {"size": 16}, "buffers": buffers}
        load = tab.evaluate(f"layOut({json.dumps(pool)}).load")
        for time in range(18):
            alive = [b for b in buffers if b["lower"] <= time < b["upper"]]
            used = {
                b["offsets"][0] + i
                for b in alive
                if "offsets" in b
                for i in range(b["size"])
            }
            outside = sum(b["size"] for b in alive if "offsets" not in b)
            steps = [0, *(size for start, size in load if start <= time)]
            assert steps[-1] == len(used) + outside, pool


def test_many_buffers():
    rows = (f"b{i},{i},{i + 2 + i % 7},{64 * (1 + i % 5)}\n" for i in range(50_000))
    Path("many.csv").write_text("id,lower,upper,size\n" + "".join(rows))
    solve("many.csv")
    assert "50,000 buffers" in read("#figures")
    tab.type("#search", "b43210")
    click("#list tr")
    assert "many.csv:43212" in hover(named("b43210"))


with open_tab() as tab:
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            test()
            check_quiet()
