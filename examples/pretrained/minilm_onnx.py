import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession

import stowage

path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
names, session = (
    ("input_ids", "attention_mask", "token_type_ids"),
    InferenceSession(path),
)
for budget, host in (None, []), ("2MiB", ["constants"]):
    plan = stowage.plan(path, bound={"input_ids": (1, 128)}, budget=budget, host=host)
    for ids in np.arange(2000, 2005)[None], np.arange(2000, 2128)[None]:
        inputs = ids, np.ones_like(ids), np.zeros_like(ids)
        [expected] = session.run(None, dict(zip(names, inputs, strict=True)))
        np.testing.assert_allclose(
            found := plan.compile()(*inputs), expected, atol=1e-4
        )
    print(f"{plan}, moves {plan.traffic}, within {abs(found - expected).max():.1e}")
