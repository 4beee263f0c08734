"""On a device with a sensor, sets `bench` on a fixed loop beside each OpenCL kernel run alone.

usage: opencl_replay.py KERJOULE KERNELS [MICROSECONDS]

KERNELS is opencl_kernels.c, built with `cc -O2 opencl_kernels.c -lOpenCL`. The recordings are left
in the current folder.
"""

import json
import subprocess
import sys
from typing import Any


def output(*words: str) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def main(kerjoule: str, kernels: str, microseconds: str = "50") -> None:
    def report(recording: str) -> Any:
        return json.loads(output(kerjoule, "report", "--format", "json", recording))

    rounds = output(kernels, "tune", microseconds).split()
    loop = (kernels, "loop", *rounds)
    same = output(kerjoule, "bench", "-o", "loop.kj", "--", *loop) == output(*loop)
    lines = [f"The results {'are identical to' if same else 'DIFFER from'} a plain run's."]
    for replay in report("loop.kj")["replays"]:
        name, power = replay["name"], replay["power_w"]
        output(kerjoule, "run", "-o", f"{name}.kj", "--", kernels, name, *rounds)
        row = next(row for row in report(f"{name}.kj")["kernels"] if row["name"] == name)
        alone = row["energy_j"] / row["time_s"]
        lines.append(
            f"{name:12} alone {alone:4.0f} W, replayed {power:4.0f} W "
            f"in {replay['duration_s']:.1f} s, {power / alone - 1:+.1%}"
        )
    print(*lines, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
