"""One token of GPT-2, with a cache of keys and values that it updates in place."""

import torch
from torch import Tensor, nn


class Step(nn.Module):
    def __init__(self, model: nn.Module, length: int = 64) -> None:
        super().__init__()
        self.body, self.head, self.length = model.transformer, model.lm_head, length
        self.heads, self.width = model.config.n_head, model.config.n_embd

    def create_inputs(self, token: int = 0) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The first token, its position, and the keys and values of each layer."""
        shape = (self.heads, self.length, self.width // self.heads)
        cache = [torch.zeros(shape) for _ in range(2 * len(self.body.h))]
        return torch.tensor([token]), torch.tensor([0]), cache

    def forward(self, token: Tensor, position: Tensor, cache: list[Tensor]) -> Tensor:
        x = self.body.wte(token) + self.body.wpe(position)
        rows = torch.arange(self.length)
        for block, keys, values in zip(
            self.body.h, cache[::2], cache[1::2], strict=True
        ):
            q, k, v = block.attn.c_attn(block.ln_1(x)).view(3, self.heads, 1, -1)
            keys.copy_(torch.where((rows == position)[:, None], k, keys))
            values.copy_(torch.where((rows == position)[:, None], v, values))
            scores = q @ keys.transpose(1, 2) / q.shape[-1] ** 0.5
            shares = scores.masked_fill(rows > position, -torch.inf).softmax(-1)
            x = x + block.attn.c_proj((shares @ values).view(1, -1))
            x = x + block.mlp(block.ln_2(x))
        return self.head(self.body.ln_f(x))
