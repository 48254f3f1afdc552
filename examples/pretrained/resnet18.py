import numpy as np
import timm
import torch

import stowage

model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
image = torch.randn(1, 3, 224, 224, generator=torch.manual_seed(0))
expected = model(image).detach().numpy()
for budget, host in (None, []), ("2MiB", ["constants"]):
    plan = stowage.plan(model, image, budget=budget, host=host)
    scores = plan.compile()(image)
    np.testing.assert_allclose(scores, expected, atol=1e-4)
    print(f"{plan}, moves {plan.traffic}, within {abs(scores - expected).max():.1e}")
