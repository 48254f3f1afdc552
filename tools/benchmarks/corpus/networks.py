"""The corpus's networks, in Flax.

StableHLO has no linalg lowering for scatter or for overlapping select_and_scatter. So
an embedding's gradient is a one-hot product, and the ResNet's stem pools 2x2.
"""

import functools

import flax.linen as nn
import jax
import jax.numpy as jnp

f32, bf16 = jnp.float32, jnp.bfloat16


@jax.custom_vjp
def lookup(table: jax.Array, ids: jax.Array) -> jax.Array:
    return jnp.take(table, ids, 0, mode="clip")


lookup.defvjp(
    lambda table, ids: (lookup(table, ids), (table, ids)),
    lambda saved, g: (
        jnp.einsum("btv,btd->vd", nn.one_hot(saved[1], len(saved[0])), g),
        None,
    ),
)


class ResNet(nn.Module):
    stages: tuple[int, ...]
    width: int = 64
    classes: int = 1000
    bottleneck: bool = False
    imagenet_stem: bool = True
    dtype: object = f32

    @nn.compact
    def __call__(self, x: jax.Array, train: bool = False) -> jax.Array:
        conv = functools.partial(nn.Conv, use_bias=False, dtype=self.dtype)
        norm = functools.partial(
            nn.BatchNorm, use_running_average=not train, momentum=0.9, dtype=self.dtype
        )
        if self.imagenet_stem:
            x = nn.relu(norm()(conv(self.width, (7, 7), 2, padding=3)(x)))
            x = nn.max_pool(x, (2, 2), (2, 2))
        else:
            x = nn.relu(norm()(conv(self.width, (3, 3))(x)))
        for i, blocks in enumerate(self.stages):
            for j in range(blocks):
                c, s = self.width << i, 2 if i and not j else 1
                if self.bottleneck:
                    y = nn.relu(norm()(conv(c, (1, 1))(x)))
                    y = nn.relu(norm()(conv(c, (3, 3), s)(y)))
                    y = norm()(conv(4 * c, (1, 1))(y))
                else:
                    y = nn.relu(norm()(conv(c, (3, 3), s)(x)))
                    y = norm()(conv(c, (3, 3))(y))
                if x.shape != y.shape:
                    x = norm()(conv(y.shape[-1], (1, 1), s)(x))
                x = nn.relu(x + y)
        return nn.Dense(self.classes, dtype=self.dtype)(x.mean((1, 2))).astype(f32)


class UNet(nn.Module):
    width: int = 64
    depth: int = 4
    classes: int = 2

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        def block(x: jax.Array, c: int) -> jax.Array:
            return nn.relu(nn.Conv(c, (3, 3))(nn.relu(nn.Conv(c, (3, 3))(x))))

        skips = []
        for i in range(self.depth):
            skips.append(block(x, self.width << i))
            x = nn.max_pool(skips[-1], (2, 2), (2, 2))
        x = block(x, self.width << self.depth)
        for i in reversed(range(self.depth)):
            x = nn.ConvTranspose(self.width << i, (2, 2), (2, 2))(x)
            x = block(jnp.concatenate([skips[i], x], -1), self.width << i)
        return nn.Conv(self.classes, (1, 1))(x)


class DenseNet121(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        conv = functools.partial(nn.Conv, use_bias=False)

        def act(x: jax.Array) -> jax.Array:
            return nn.relu(nn.BatchNorm(use_running_average=True)(x))

        x = nn.max_pool(act(conv(64, (7, 7), 2, padding=3)(x)), (3, 3), (2, 2), "SAME")
        for i, layers in enumerate((6, 12, 24, 16)):
            for _ in range(layers):
                y = conv(32, (3, 3))(act(conv(128, (1, 1))(act(x))))
                x = jnp.concatenate([x, y], -1)
            if i < 3:
                x = nn.avg_pool(conv(x.shape[-1] // 2, (1, 1))(act(x)), (2, 2), (2, 2))
        return nn.Dense(1000)(act(x).mean((1, 2)))


class Block(nn.Module):
    heads: int
    pre_norm: bool = True
    dtype: object = f32

    @nn.compact
    def __call__(self, x: jax.Array, mask: jax.Array | None = None) -> jax.Array:
        d = x.shape[-1]
        dense = functools.partial(nn.Dense, dtype=self.dtype)
        norm = functools.partial(nn.LayerNorm, dtype=self.dtype)

        def attn(h: jax.Array) -> jax.Array:
            return nn.MultiHeadDotProductAttention(self.heads, dtype=self.dtype)(
                h, mask=mask
            )

        def mlp(h: jax.Array) -> jax.Array:
            return dense(d)(nn.gelu(dense(4 * d)(h)))

        for f in (attn, mlp):
            x = x + f(norm()(x)) if self.pre_norm else norm()(x + f(x))
        return x


class GPT2(nn.Module):
    layers: int = 12
    dim: int = 768
    heads: int = 12
    vocab: int = 50257
    dtype: object = f32

    @nn.compact
    def __call__(self, ids: jax.Array) -> jax.Array:
        embed = nn.Embed(self.vocab, self.dim, dtype=self.dtype)
        pos = self.param("pos", nn.initializers.zeros, (ids.shape[1], self.dim))
        x = lookup(embed.embedding, ids) + pos
        mask = nn.make_causal_mask(ids, dtype=bool)
        for _ in range(self.layers):
            x = Block(self.heads, dtype=self.dtype)(x, mask)
        return embed.attend(nn.LayerNorm(dtype=self.dtype)(x)).astype(f32)


class Bert(nn.Module):
    layers: int = 12
    dim: int = 768
    heads: int = 12

    @nn.compact
    def __call__(
        self, ids: jax.Array, segments: jax.Array, keep: jax.Array
    ) -> tuple[jax.Array, jax.Array]:
        pos = self.param("pos", nn.initializers.zeros, (512, self.dim))
        x = nn.Embed(30522, self.dim)(ids) + nn.Embed(2, self.dim)(segments)
        x = nn.LayerNorm()(x + pos[: ids.shape[1]])
        for _ in range(self.layers):
            x = Block(self.heads, pre_norm=False)(x, (keep > 0)[:, None, None, :])
        return x, jnp.tanh(nn.Dense(self.dim)(x[:, 0]))


class ViT(nn.Module):
    layers: int = 12
    dim: int = 768
    heads: int = 12
    patch: int = 16
    classes: int = 1000
    dtype: object = f32

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        x = x.transpose(0, 2, 3, 1)  # images arrive as NCHW
        x = nn.Conv(
            self.dim, (self.patch,) * 2, self.patch, padding="VALID", dtype=self.dtype
        )(x)
        x = x.reshape(x.shape[0], -1, self.dim)
        cls = self.param("cls", nn.initializers.zeros, (1, 1, self.dim))
        cls = jnp.broadcast_to(cls.astype(self.dtype), (x.shape[0], 1, self.dim))
        x = jnp.concatenate([cls, x], 1)
        x += self.param("pos", nn.initializers.zeros, x.shape[1:]).astype(self.dtype)
        for _ in range(self.layers):
            x = Block(self.heads, dtype=self.dtype)(x)
        x = nn.LayerNorm(dtype=self.dtype)(x)[:, 0]
        return nn.Dense(self.classes, dtype=self.dtype)(x).astype(f32)


class Llama(nn.Module):
    """bf16 weights and activations; norms, rotary embedding and softmax in f32."""

    layers: int = 22
    dim: int = 2048
    heads: int = 32
    kv_heads: int = 4
    hidden: int = 5632
    vocab: int = 32000

    @nn.compact
    def __call__(self, ids: jax.Array) -> jax.Array:
        kw = dict(dtype=bf16, param_dtype=bf16)
        dense = functools.partial(nn.Dense, use_bias=False, **kw)
        (b, t), hd = ids.shape, self.dim // self.heads
        angle = jnp.arange(t)[:, None] / 1e4 ** (jnp.arange(0, hd, 2) / hd)
        angle = jnp.concatenate([angle, angle], -1)
        cos, sin = jnp.cos(angle), jnp.sin(angle)

        def rope(x: jax.Array) -> jax.Array:
            x = x.astype(f32)
            lo, hi = jnp.split(x, 2, -1)
            return (x * cos + jnp.concatenate([-hi, lo], -1) * sin).astype(bf16)

        def project(h: jax.Array, n: int) -> jax.Array:
            return dense(n * hd)(h).reshape(b, t, n, hd).transpose(0, 2, 1, 3)

        causal = jnp.tril(jnp.ones((t, t), bool))
        x = nn.Embed(self.vocab, self.dim, **kw)(ids)
        for _ in range(self.layers):
            h = nn.RMSNorm(**kw)(x)
            q, k = rope(project(h, self.heads)), rope(project(h, self.kv_heads))
            k, v = (
                jnp.repeat(a, self.heads // self.kv_heads, 1)
                for a in (k, project(h, self.kv_heads))
            )
            s = (q @ k.swapaxes(2, 3)).astype(f32) * hd**-0.5
            p = nn.softmax(jnp.where(causal, s, -1e9)).astype(bf16)
            x += dense(self.dim)((p @ v).transpose(0, 2, 1, 3).reshape(b, t, -1))
            h = nn.RMSNorm(**kw)(x)
            x += dense(self.dim)(nn.silu(dense(self.hidden)(h)) * dense(self.hidden)(h))
        return dense(self.vocab)(nn.RMSNorm(**kw)(x)[:, -1]).astype(f32)


class LSTM(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        for _ in range(2):
            zero = jnp.zeros((x.shape[0], 64))
            x = nn.RNN(nn.OptimizedLSTMCell(64))(x, initial_carry=(zero, zero))
        return nn.Dense(10)(x.mean(1))


class MobileNetV2(nn.Module):
    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        def conv(
            x: jax.Array, c: int, k: int = 1, stride: int = 1, groups: int = 1
        ) -> jax.Array:
            return nn.Conv(c, (k, k), stride, feature_group_count=groups)(x)

        def relu6(x: jax.Array) -> jax.Array:
            return jnp.clip(x, 0, 6)

        x = relu6(conv(x, 32, 3, 2))
        for expand, c, blocks, stride in (
            (1, 16, 1, 1),
            (6, 24, 2, 2),
            (6, 32, 3, 2),
            (6, 64, 4, 2),
            (6, 96, 3, 1),
            (6, 160, 3, 2),
            (6, 320, 1, 1),
        ):
            for i in range(blocks):
                y = x if expand == 1 else relu6(conv(x, expand * x.shape[-1]))
                y = conv(
                    relu6(conv(y, y.shape[-1], 3, 1 if i else stride, y.shape[-1])), c
                )
                x = x + y if x.shape == y.shape else y
        return nn.Dense(1000)(relu6(conv(x, 1280)).mean((1, 2)))


Caches = list[tuple[jax.Array, jax.Array]]


class Decoder(nn.Module):
    """One token of a Llama, which reads and updates a cache of keys and values in each layer."""

    layers: int = 22
    dim: int = 2048
    heads: int = 32
    kv_heads: int = 4
    hidden: int = 5632
    vocab: int = 32000

    @nn.compact
    def __call__(
        self, caches: Caches, ids: jax.Array, position: jax.Array
    ) -> tuple[Caches, jax.Array]:
        kw = dict(dtype=bf16, param_dtype=bf16)
        dense = functools.partial(nn.Dense, use_bias=False, **kw)
        b, hd, length = len(ids), self.dim // self.heads, caches[0][0].shape[2]
        angle = jnp.tile(position / 1e4 ** (jnp.arange(0, hd, 2) / hd), 2)

        def rope(x: jax.Array) -> jax.Array:
            lo, hi = jnp.split(x.astype(f32), 2, -1)
            return (
                x * jnp.cos(angle) + jnp.concatenate([-hi, lo], -1) * jnp.sin(angle)
            ).astype(bf16)

        x, updated = nn.Embed(self.vocab, self.dim, **kw)(ids), []
        for keys, values in caches:
            h = nn.RMSNorm(**kw)(x)
            q, k, v = (
                dense(n * hd)(h).reshape(b, self.kv_heads, -1, hd)
                for n in (self.heads, self.kv_heads, self.kv_heads)
            )
            keys, values = (
                jax.lax.dynamic_update_slice(cache, new, (0, 0, position, 0))
                for cache, new in ((keys, rope(k)), (values, v))
            )
            updated.append((keys, values))
            s = (rope(q) @ keys.swapaxes(2, 3)).astype(f32) * hd**-0.5
            p = nn.softmax(jnp.where(jnp.arange(length) <= position, s, -1e9)).astype(
                bf16
            )
            x += dense(self.dim)((p @ values).reshape(b, -1))
            h = nn.RMSNorm(**kw)(x)
            x += dense(self.dim)(nn.silu(dense(self.hidden)(h)) * dense(self.hidden)(h))
        return updated, dense(self.vocab)(nn.RMSNorm(**kw)(x)).astype(f32)
