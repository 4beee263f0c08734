"""Trains a small transformer on random tokens: an ordinary PyTorch loop to try kerjoule on.

kerjoule run -- python examples/train.py
kerjoule run -- torchrun --standalone examples/train.py --compile
"""

import argparse
import os

import torch
from torch import nn

VOCABULARY, WIDTH, LAYERS, BATCH, LENGTH = 32768, 1024, 6, 16, 512


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--compile", action="store_true")
    options = parser.parse_args()

    torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    torch.manual_seed(0)
    layers = [
        nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, activation="gelu", batch_first=True)
        for _ in range(LAYERS)
    ]
    model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *layers, nn.Linear(WIDTH, VOCABULARY))
    model.cuda()
    forward = torch.compile(model) if options.compile else model
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
    for _ in range(options.steps):
        tokens = torch.randint(VOCABULARY, (BATCH, LENGTH), device="cuda")
        with torch.autocast("cuda", torch.bfloat16):
            loss = nn.functional.cross_entropy(forward(tokens).flatten(0, 1), tokens.flatten())
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    print(f"loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
