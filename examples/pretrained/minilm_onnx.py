import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession

import stowage

path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
for budget, host in (None, []), ("2MiB", ["constants"]):
    plan = stowage.plan(path, bound={"input_ids": (1, 128)}, budget=budget, host=host)
    for ids in np.arange(2000, 2005)[None], np.arange(2000, 2128)[None]:
        x = {"input_ids": ids, "attention_mask": ids // ids, "token_type_ids": ids * 0}
        error = plan.compile()(*x.values()) - InferenceSession(path).run(None, x)[0]
        np.testing.assert_array_less(abs(error), 1e-4)
        print(f"{plan}, moves {plan.traffic}, within {abs(error).max():.1e}")
