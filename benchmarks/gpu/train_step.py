"""Trains ResNet-50 on random images, repeatably, and prints a digest of its weights.

With --time it takes as many steps as each line of input says, and prints the seconds for each and
the peak memory in KiB.
"""

import argparse
import hashlib
import os
import resource
import sys
import time

import torch
import torchvision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=80)
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()

    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    torch.backends.cudnn.deterministic = True
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = torchvision.models.resnet50()
        images, labels = torch.randn(64, 3, 224, 224), torch.randint(1000, (64,))
    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)

    def train(steps: int) -> None:
        for _ in range(steps):
            with torch.autocast("cuda", torch.bfloat16):
                loss = torch.nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
        torch.cuda.synchronize()

    if options.time:
        for steps in map(int, sys.stdin):
            start = time.perf_counter()
            train(steps)
            peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print((time.perf_counter() - start) / steps, peak_kib, flush=True)
    else:
        train(options.steps)
        weights = b"".join(value.cpu().numpy().tobytes() for value in model.state_dict().values())
        print(hashlib.sha256(weights).hexdigest())


if __name__ == "__main__":
    main()
