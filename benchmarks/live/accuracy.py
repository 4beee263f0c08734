"""On an NVIDIA card, sets kerjoule's power for mixed kernels beside each kernel run alone.

usage: accuracy.py KERJOULE KERNELS FOLDER [ORDER:MICROSECONDS...]

KERNELS is kernels.cu, built with `nvcc -O2 -arch=native`. The recordings are left in FOLDER.
"""

import csv
import functools
import json
import subprocess
import sys
from pathlib import Path

ALONE_S = 2
MIXED_S = 15


def output(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


@functools.cache
def power_alone(kernels: str, microseconds: str, folder: Path) -> dict[str, float]:
    table = output(kernels, "alone", microseconds, ALONE_S)
    (folder / f"alone-{microseconds}.csv").write_text(table)
    return {row["name"]: float(row["power_w"]) for row in csv.DictReader(table.splitlines())}


def check(kerjoule: str, kernels: str, folder: Path, case: str) -> None:
    order, microseconds = case.split(":")
    recording = folder / f"{order}-{microseconds}.kj"
    output(kerjoule, "run", "-o", recording, "--", kernels, order, microseconds, MIXED_S)
    alone = power_alone(kernels, microseconds, folder)
    print(f"{order}, {microseconds} µs")
    for row in json.loads(output(kerjoule, "report", "--format", "json", recording))["kernels"]:
        if reference := alone.get(row["name"]):
            low, power, high = (
                row[field] / row["time_s"]
                for field in ("energy_low_j", "energy_j", "energy_high_j")
            )
            print(
                f"  {row['name']:12} alone {reference:4.0f} W, mixed {power:4.0f} W "
                f"({low:.0f}-{high:.0f}, {row['basis']}), {power / reference - 1:+.1%}",
                flush=True,
            )


if __name__ == "__main__":
    for name in sys.argv[4:] or ["shuffled:200", "shuffled:2000"]:
        check(sys.argv[1], sys.argv[2], Path(sys.argv[3]), name)
