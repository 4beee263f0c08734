"""Regions around PyTorch code. Run it as: kerjoule run -- python3 regions.py"""

import kerjoule
import torch

BATCH, WIDTH, STEPS = 8192, 4096, 300

model = torch.nn.Sequential(
    torch.nn.Linear(WIDTH, WIDTH), torch.nn.GELU(), torch.nn.Linear(WIDTH, WIDTH)
).to("cuda", torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters())
inputs = torch.randn(BATCH, WIDTH, device="cuda", dtype=torch.bfloat16)


def step() -> None:
    with kerjoule.region("forward", flops=2 * 2 * BATCH * WIDTH**2):
        loss = model(inputs).square().mean()
    with kerjoule.region("backward"):
        loss.backward()
    # NVTX ranges are regions too.
    with torch.cuda.nvtx.range("update"):
        optimizer.step()
        optimizer.zero_grad()


with kerjoule.region("warm-up"):
    step()
for _ in range(STEPS):
    with kerjoule.region("step", items=BATCH):
        step()
torch.cuda.synchronize()
