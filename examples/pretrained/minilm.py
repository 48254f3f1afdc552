import numpy as np
from transformers import AutoModel, AutoTokenizer

import stowage

name = "sentence-transformers/all-MiniLM-L6-v2"
model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
texts = [tokenizer(t, return_tensors="pt").input_ids for t in ("Hi.", "It fits. " * 40)]
for budget, host in (None, []), ("2MiB", ["constants"]):
    plan = stowage.plan(model, texts[0], bound={0: (1, 128)}, budget=budget, host=host)
    run = plan.compile()
    errors = [abs(run(ids)[0] - model(ids)[0].detach().numpy()).max() for ids in texts]
    np.testing.assert_array_less(errors, 1e-4)
    print(f"{plan}, moves {plan.traffic}, within {max(errors):.1e}")
