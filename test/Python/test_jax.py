import jax
import jax.numpy as jnp
import numpy as np
import pytest

import stowage

rng = np.random.default_rng(0)


def draw(*shape):
    return rng.normal(0, 0.3, shape).astype(np.float32)


def check(function, run, *inputs):
    expected = function(*inputs)
    compare = lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5, strict=True)  # noqa: E731
    jax.tree.map(compare, run(*inputs), expected)


def test_trees_constants_and_streaming():
    kernel, mask = draw(8, 3, 3, 3), rng.random((8, 16, 16)) > 0.5

    def net(weights, image, unused):
        features = jax.nn.gelu(jax.lax.conv(image, kernel, (1, 1), "SAME")) * mask
        scores = features.reshape(-1) @ weights["w"] + weights["b"]
        return {
            "shares": jax.nn.softmax(scores),
            "best": scores.argmax().astype("uint8"),
        }

    inputs = {"w": draw(2048, 10), "b": draw(10)}, draw(1, 3, 16, 16), draw(1)
    plan = stowage.plan(net, *inputs, budget="16KiB", host=["arguments", "constants"])
    assert plan.traffic > 2048 * 10 * 4
    assert any("test_jax.py" in (buffer.location or "") for buffer in plan.buffers)
    check(net, plan.compile(), *inputs)


def test_donation_is_an_alias():
    def append(row, cache, at):
        cache = jax.lax.dynamic_update_slice(cache, row[None], (at, 0))
        return cache.sum(), cache

    row, cache = draw(8), np.zeros((64, 8), np.float32)
    plan = stowage.plan(jax.jit(append, donate_argnums=1), row, cache, 0)
    assert plan.total < cache.nbytes
    run = plan.compile()
    for at in range(3):
        total, result = run(row, cache, at)
        assert result is cache and total == pytest.approx((at + 1) * row.sum())
    np.testing.assert_array_equal(cache[:4], [row, row, row, 0 * row])


def test_loops_and_branches():
    def recur(w, steps, choice):
        def step(state, x):
            return jnp.tanh(state @ w + x), state.sum()

        last, sums = jax.lax.scan(step, jnp.zeros(4), steps)
        return jax.lax.switch(choice, [jnp.sin, jnp.cos, jnp.abs], last), sums

    w, steps = draw(4, 4), draw(5, 4)
    run = stowage.plan(recur, w, steps, 0).compile()
    for choice in range(3):
        check(recur, run, w, steps, choice)


def test_what_cannot_be_lowered_is_named():
    with pytest.raises(stowage.Error, match="cannot lower stablehlo.sort"):
        stowage.plan(lambda x: jnp.sort(x), draw(4))


def test_inputs_are_matched_by_their_places():
    x = draw(2)
    run = stowage.plan(lambda pair: pair["a"] - pair["b"], {"a": x, "b": x}).compile()
    assert run({"b": [1.0, 2.0], "a": [4, 4]}).tolist() == [3, 2]
    with pytest.raises(TypeError, match="not nested as"):
        run({"b": x, "c": x})


def test_integers_keep_their_signs():
    signed, unsigned = np.int8([-1]), np.uint8([200])
    run = stowage.plan(lambda a, b: (a * 1.0, b * 1.0), signed, unsigned).compile()
    assert run(signed, unsigned) == run([-1], [200]) == (-1, 200)
    with pytest.raises(TypeError, match="0 holds uint8, not int8"):
        run(unsigned, unsigned)
    with pytest.raises(TypeError, match="1 holds int8, not uint8"):
        run(signed, signed)
    with pytest.raises(ValueError, match="no int8"):
        run([200], [200])
