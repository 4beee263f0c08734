"""Sets what `kerjoule bench` measures beside independent figures, on an NVIDIA GPU.

  loop PROGRAM     short kernels in a fixed loop, against each run alone for seconds
  units PROGRAM    a line through half of a sweep of compute units, against the other half
  training -- CMD  a training step's heaviest kernels, against a passive run

PROGRAM is loop_cuda.cu or loop_opencl.c, built. Recordings are left in the current folder.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
KERNELS = ["arithmetic", "stream", "chase"]
ALONE_LAUNCHES, WARM_UP_S = 50_000, 0.7


class Kerjoule:
    def __init__(self, path: Path) -> None:
        self.path = str(path.resolve())

    def record(self, name: str, command: list[str], program: list[str]) -> tuple[str, Any]:
        """The program's output and the report."""
        whole = [self.path, *command, "-o", f"{name}.kj", "--", *program]
        done = subprocess.run(whole, capture_output=True, text=True, timeout=300, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout, self.report(name)

    def report(self, name: str, *options: str) -> Any:
        command = [self.path, "report", "--format", "json", *options, f"{name}.kj"]
        return json.loads(subprocess.check_output(command))


def alone_joules(kerjoule: Kerjoule, program: str, kernel: str) -> tuple[float, float]:
    """The board's mean power and its energy per launch, from sums alone, with no fit."""
    name = f"{Path(program).name}-{kernel}"
    _, whole = kerjoule.record(name, ["run"], [program, str(ALONE_LAUNCHES), kernel])
    busy_s = max(row["time_s"] for row in whole["kernels"])
    skip_s = whole["total"]["duration_s"] - busy_s + WARM_UP_S - 0.4
    steady = kerjoule.report(name, f"--skip={skip_s}", f"--duration={busy_s - WARM_UP_S - 0.2}")
    energy_j = steady["total"]["energy_j"]
    launches = max(row["launches"] for row in steady["kernels"])
    return energy_j / steady["total"]["duration_s"], energy_j / launches


def check_loop(kerjoule: Kerjoule, program: str) -> None:
    loop = [program, "3000", *KERNELS]
    output, report = kerjoule.record(Path(program).name, ["bench"], loop)
    print("same output:", output == subprocess.check_output(loop, text=True))
    for row in report["replays"]:
        watts, joules = alone_joules(kerjoule, program, row["name"].split("(")[0])
        print(
            f"{row['name'][:10]:10} {row['launch_s'] * 1e6:5.1f} µs in {row['duration_s']:.2f} s, "
            f"rewinds {row['rewind_share']:3.0%}: {row['power_w']:.0f} W "
            f"({row['power_low_w']:.0f} to {row['power_high_w']:.0f}), alone {watts:.0f} W "
            f"({row['power_w'] / watts - 1:+.1%}); {row['energy_j'] * 1e3:.2f} mJ, "
            f"alone {joules * 1e3:.2f} mJ ({row['energy_j'] / joules - 1:+.1%})"
        )


def check_units(kerjoule: Kerjoule, program: str) -> None:
    command = ["bench", "--compute-units", "--kernel", KERNELS[0]]
    _, report = kerjoule.record(f"{Path(program).name}-units", command, [program, "9", KERNELS[0]])
    points = [(row["units"], row["power_w"]) for row in report["replays"]]
    slope, fixed = statistics.linear_regression(*zip(*points[::2], strict=True))
    print(report["compute_units"], [(units, round(watts)) for units, watts in points])
    for units, watts in points[1::2]:
        print(
            f"{units:4} units: {watts:.0f} W, predicted {(fixed + slope * units) / watts - 1:+.1%}"
        )


def check_training(kerjoule: Kerjoule, program: list[str]) -> None:
    plain, passive = kerjoule.record("training", ["run"], program)
    output, bench = kerjoule.record("training-bench", ["bench", "--top", "12"], program)
    print("same output:", output == plain, *bench["warnings"], sep="\n")
    compare_training(passive, bench)


def interval_w(row: Any) -> tuple[float, float]:
    return row["energy_low_j"] / row["time_s"], row["energy_high_j"] / row["time_s"]


def compare_training(passive: Any, bench: Any) -> None:
    """A replay is of one size, so it is set against the passive figure for that size."""
    for row in [row for row in passive["kernels"] if row["type"] == "kernel"][:10]:
        [own] = [one for one in bench["kernels"] if one["symbol"] == row["symbol"]]
        print(row["name"][:100])
        print("  passive {:.0f} to {:.0f} W,".format(*interval_w(row)), end=" ")
        print("under bench {:.0f} to {:.0f} W".format(*interval_w(own)), own["basis"])
        for replay in [one for one in bench["replays"] if one["symbol"] == row["symbol"]]:
            sizes = [one for one in row["sizes"] if one["largest"] >= replay["size"]]
            low, high = interval_w(sizes[0] if sizes else row)
            verdict = "inside" if low <= replay["power_w"] <= high else "outside"
            print(f"  replay {replay['power_w']:.0f} W, {verdict} {low:.0f} to {high:.0f} W")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kerjoule", type=Path, default=HERE.parents[1] / "build/kerjoule")
    parser.add_argument("check", choices=["loop", "units", "training"])
    parser.add_argument("program", nargs="+")
    options = parser.parse_args()
    kerjoule = Kerjoule(options.kerjoule)
    if options.check == "training":
        check_training(kerjoule, options.program)
    else:
        (check_loop if options.check == "loop" else check_units)(kerjoule, options.program[0])


if __name__ == "__main__":
    main()
