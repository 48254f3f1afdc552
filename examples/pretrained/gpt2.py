import torch
from gpt2_step import Step
from transformers import AutoModelForCausalLM

import stowage

model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
step, expected = Step(model), model.generate(torch.tensor([[464]]), max_new_tokens=16)
for budget, host in (None, []), ("2MiB", ["arguments", "constants"]):
    plan = stowage.plan(step, *step.create_inputs(), budget=budget, host=host)
    run, (token, _, cache) = plan.compile(), step.create_inputs(464)
    for position in torch.arange(16)[:, None]:
        token = run(token, position, cache).argmax(-1)
        assert token == expected[0, position + 1].numpy()
    print(f"{plan}, moves {plan.traffic}, the same 16 tokens")
