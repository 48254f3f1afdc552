import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import stowage

EXAMPLE = Path(__file__).parents[2] / "examples" / "pytorch"


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.words, self.up = nn.Embedding(300, 32), nn.Linear(32, 256)
        self.down, self.scores = nn.Linear(256, 32), nn.Linear(32, 300, bias=False)
        self.scores.weight = self.words.weight
        self.register_buffer("keep", torch.arange(32) % 3 > 0, persistent=False)

    def forward(self, ids, scale=1):
        hidden = nn.functional.gelu(self.up(self.words(ids)))  # The widest layer.
        x = self.down(hidden) * self.keep * scale
        return {"scores": self.scores(x), "none": None, "bytes": ids.to(torch.uint8)}


def check(model, run, *inputs):
    found, expected = run(*inputs), model(*inputs)
    np.testing.assert_allclose(found["scores"], expected["scores"].detach(), atol=1e-4)
    np.testing.assert_array_equal(found["bytes"], expected["bytes"], strict=True)
    assert found["none"] is None


def test_streamed_weights_and_structured_results():
    model, ids = Net(), torch.tensor([5, 200, 7])
    plan = stowage.plan(model, ids, 2, budget="16KiB", host=["constants"])
    assert plan.total <= 16384 < plan.traffic
    run = plan.compile()
    check(model, run, ids, 2)
    with pytest.raises(stowage.Error, match="index"):
        run(torch.tensor([5, 300, 7]), 2)


def test_buffers_have_their_layers_and_lines():
    plan = stowage.plan(Net(), torch.arange(8), budget="1MiB")
    [widest] = [b for b in plan.buffers if b.name == "up" and b.size == 8 * 256 * 4]
    file, line, _ = widest.location.rsplit(":", 2)
    assert "The widest layer" in Path(file).read_text().splitlines()[int(line) - 1]
    assert plan.mlir.count("memref<300x32xf32> = dense_resource") == 1


def test_a_saved_program_brings_its_bounds(command, tmp_path):
    model, length = Net(), {0: torch.export.Dim("length", max=6)}
    program = torch.export.export(model, (torch.arange(4),), dynamic_shapes=[length])
    torch.export.save(program, tmp_path / "net.pt2")
    run = stowage.plan(tmp_path / "net.pt2", budget="64KiB").compile()
    for size in 2, 6:
        check(model, run, torch.arange(size) + 250)
    run = stowage.plan(program, shape={"ids": [3]}, arena="alloc").compile()
    check(model, run, torch.arange(3))

    (tmp_path / "cut.pt2").write_bytes((tmp_path / "net.pt2").read_bytes()[:999])
    [line] = command("cut.pt2", fails=True).splitlines()
    assert "cut short" in line


def test_attention_with_a_bounded_length():
    torch.manual_seed(0)
    model = nn.TransformerEncoderLayer(32, 4, 256, batch_first=True).eval()
    x = torch.randn(1, 16, 32)
    options = {"bound": {0: (1, 16, None)}, "host": ["constants"]}
    run = stowage.plan(model, x[:, :5], budget="24KiB", **options).compile()
    for part in x[:, :2], x:
        np.testing.assert_allclose(run(part), model(part).detach(), atol=1e-5)


def test_a_changed_input_stays_in_place():
    class Average(nn.Module):
        def forward(self, x, state):
            return state.mul_(0.5).add_(x).sum()

    plan = stowage.plan(Average(), torch.ones(1024), torch.zeros(1024))
    assert plan.total < 4096
    run, state = plan.compile(), np.zeros(1024, np.float32)
    assert [run(torch.ones(1024), state) for _ in range(2)] == [1024, 1536]
    assert (state == 1.5).all()


def test_what_cannot_be_lowered_is_named():
    class Eigen(nn.Module):
        def forward(self, x):
            return torch.linalg.eigvalsh(x)

    with pytest.raises(stowage.Error, match=r"test_torch.py:\d+.*cannot lower.*eigh"):
        stowage.plan(Eigen(), torch.eye(3))
    with pytest.raises(stowage.Error, match="call eval"):
        stowage.plan(nn.BatchNorm1d(3), torch.ones(2, 3))


def test_the_example(monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(EXAMPLE)
    monkeypatch.setattr(sys, "argv", ["compare.py", str(tmp_path)])
    runpy.run_path(EXAMPLE / "compare.py", run_name="__main__")
    assert "all results match" in capsys.readouterr().out


def test_inputs_are_matched_by_their_places():
    class Mix(nn.Module):
        def forward(self, pair, scale):
            return (pair["a"] - pair["b"]).float() * scale

    one = torch.ones(2, dtype=torch.bfloat16, requires_grad=True)
    examples = {"a": one.detach(), "b": one.detach()}, torch.tensor(1.0)
    run = stowage.plan(Mix(), *examples).compile()
    assert run({"b": one, "a": 4 * one}, 2.0).tolist() == [6, 6]
    assert run({"a": [1.5, 2.0], "b": one}, 2).tolist() == [1, 2]
    with pytest.raises(TypeError, match="not nested as"):
        run({"a": one, "c": one}, 2.0)

    program = torch.export.export(Mix(), examples[:1], {"scale": examples[1]})
    assert stowage.plan(program).compile()({"b": one, "a": -one}, 2)[0] == -4


def test_what_export_assumes_of_extents_is_checked():
    class Third(nn.Module):
        def forward(self, a, b):
            return torch.cat([a, b], 1)[2]

    x, bound = torch.ones(8, 2), {0: (8, None), 1: (8, None)}
    run = stowage.plan(Third(), x[:5], x[:5], bound=bound).compile()
    assert run(x[:3], x[:3]).sum() == 4
    with pytest.raises(ValueError, match="at least 3"):
        run(x[:2], x[:2])
    with pytest.raises(ValueError, match="the same dimension"):
        run(x, x[:4])


def test_a_branch_on_a_shape_is_not_taken_for_others():
    class Branch(nn.Module):
        def forward(self, x):
            return x * 2 if x.shape[0] % 2 == 0 and x.shape[0] < 7 else x

    x = torch.ones(8)
    run = stowage.plan(Branch(), x[:4], bound={0: [6]}).compile()
    assert run(x[:6]).sum() == 12
    with pytest.raises(ValueError, match="traced for extents with"):
        run(x[:5])
    with pytest.raises(stowage.Error, match="at most 6 in dimension 0 of input 0"):
        stowage.plan(Branch(), x[:4], bound={0: [8]})


def test_a_graph_that_is_not_taken_is_an_error():
    class Strided(nn.Module):
        def forward(self, x):
            return x.as_strided((x.shape[0], 1), (2, 1))

    with pytest.raises(stowage.Error, match="Strided.*as_strided"):
        stowage.plan(Strided(), torch.ones(4, 2), bound={0: (8, None)})
