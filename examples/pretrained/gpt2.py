import torch
from gpt2_step import Step
from transformers import AutoModelForCausalLM

import stowage

model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
step, first = Step(model, length=64), torch.tensor([464])
expected = model.generate(first[None], max_new_tokens=16, do_sample=False)[0].tolist()
for budget, host in (None, []), ("2MiB", ["constants"]):
    plan = stowage.plan(
        step, first, first * 0, step.create_cache(), budget=budget, host=host
    )
    run, cache, tokens = plan.compile(), step.create_cache(), first.tolist()
    for position in range(16):
        tokens.append(
            int(
                run(torch.tensor(tokens[-1:]), torch.tensor([position]), cache).argmax()
            )
        )
    assert tokens == expected, (tokens, expected)
    print(f"{plan}, moves {plan.traffic}, the same 16 tokens")
