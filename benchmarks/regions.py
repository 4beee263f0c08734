"""What marking a region costs: in C beside two clock readings, in Python beside a Zeus window.

Zeus is timed where it is installed and finds a GPU.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent


def median_us(function: Callable[[], object], number: int) -> float:
    return statistics.median(timeit.repeat(function, number=number, repeat=21)) / number * 1e6


def time_region() -> float:
    region = import_module("kerjoule").region

    def mark() -> None:
        with region("training step"):
            pass

    return median_us(mark, 5000)


def time_zeus() -> float:
    monitor = import_module("zeus.monitor").ZeusMonitor(gpu_indices=[0], cpu_indices=[])

    def window() -> None:
        monitor.begin_window("training step")
        monitor.end_window("training step")

    return median_us(window, 5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prefix", type=Path, default=HERE.parent / "build")
    parser.add_argument("--time", choices=["region", "zeus"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.time:
        print(time_region() if options.time == "region" else time_zeus())
        return
    prefix = options.prefix.resolve()
    paths = [str(HERE.parent / "python"), *filter(None, [os.environ.get("PYTHONPATH")])]
    env = {**os.environ, "KERJOULE_PREFIX": str(prefix), "PYTHONPATH": os.pathsep.join(paths)}
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: object) -> list[float]:
            words = [str(word) for word in command]
            done = subprocess.run(words, cwd=folder, env=env, capture_output=True, check=True)
            return [float(word) for word in done.stdout.split()]

        link = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lkerjoule"]
        run("cc", "-O2", f"-I{HERE.parent}/include", HERE / "regions.c", *link, "-o", "pairs")
        ways = {"nothing records": [], "recording": [prefix / "bin/kerjoule", "run", "--"]}
        for way, launcher in ways.items():
            clocks_ns, pair_ns = run(*launcher, "./pairs")
            print(
                f"C, {way}: {pair_ns:.1f} ns a pair, "
                f"{pair_ns / clocks_ns:.2f} times two clock readings ({clocks_ns:.1f} ns)"
            )
            (region_us,) = run(*launcher, sys.executable, __file__, "--time=region")
            print(f"Python, {way}: {region_us:.2f} µs a region")
        try:
            print(f"Zeus: {run(sys.executable, __file__, '--time=zeus')[-1]:.0f} µs a window")
        except subprocess.CalledProcessError as failure:
            print(f"Zeus is not timed: {failure.stderr.decode().splitlines()[-1]}")


if __name__ == "__main__":
    main()
