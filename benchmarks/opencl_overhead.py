"""What tracing costs an OpenCL program: time per launch, memory, and bytes recorded.

Each round runs every tracer once, in shuffled order, and sets it against that round's untraced
run. Figures are medians with 95 % intervals. `cliloader` is timed if it is on the PATH.
"""

import argparse
import math
import os
import random
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
LAUNCHES = 200_000


def run(folder: Path, command: list[str]) -> tuple[float, int]:
    """The loop's seconds and the program's peak KiB."""
    env = {**os.environ, "CLI_DumpDir": str(folder)}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=True)
    seconds, kib = done.stdout.split()[-2:]
    return float(seconds), int(kib)


def summary(values: list[float], digits: int) -> str:
    ordered = sorted(values)
    outside = max(0, math.floor((len(values) - 1.96 * math.sqrt(len(values))) / 2) - 1)
    low, high = ordered[outside], ordered[-1 - outside]
    return f"{statistics.median(values):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def time_tracers(folder: Path, kerjoule: list[str], threads: int, rounds: int) -> None:
    program = ["./launches", str(LAUNCHES), str(threads)]
    commands = {
        "untraced": program,
        "reading its own events": [*program, "profile"],
        "kerjoule run": [*kerjoule, *program],
    }
    if shutil.which("cliloader"):
        commands["cliloader -cdt"] = ["cliloader", "-q", "-cdt", *program]
    times: dict[str, list[float]] = {name: [] for name in commands}
    shuffler = random.Random(1)
    run(folder, program)  # compiles the kernel
    for _ in range(rounds):
        for name in shuffler.sample(list(commands), len(commands)):
            times[name].append(run(folder, commands[name])[0] / LAUNCHES * 1e6)
    untraced = times.pop("untraced")
    print(f"\n{LAUNCHES} launches, {threads} thread(s): {summary(untraced, 2)} µs each untraced")
    for name, traced in times.items():
        pairs = list(zip(traced, untraced, strict=True))
        added = summary([a - b for a, b in pairs], 2)
        share = summary([100 * (a / b - 1) for a, b in pairs], 1)
        print(f"  {name:24} adds {added:24} µs, {share} %")


def measure_space(folder: Path, kerjoule: list[str]) -> None:
    print("\nlaunches    added memory    recording")
    for launches in (100_000, 10_000_000):
        program = ["./launches", str(launches), "1"]
        added_kib = run(folder, [*kerjoule, *program])[1] - run(folder, program)[1]
        size = (folder / "kerjoule.kj").stat().st_size
        print(f"{launches:8}    {added_kib / 1024:8.1f} MiB    {size / launches:.1f} B a launch")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kerjoule", type=Path, default=HERE.parent / "build/kerjoule")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", choices=["1", "8", "space"], help="threads, or memory and size")
    options = parser.parse_args()
    kerjoule = [str(options.kerjoule.resolve()), "run", "--"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = HERE / "opencl_launches.c"
        build = ["cc", "-O2", "-pthread", str(source), "-lOpenCL", "-o", "launches"]
        subprocess.run(build, cwd=folder, check=True)
        for threads in (1, 8):
            if options.only in (None, str(threads)):
                time_tracers(folder, kerjoule, threads, options.rounds)
        if options.only in (None, "space"):
            measure_space(folder, kerjoule)


if __name__ == "__main__":
    main()
