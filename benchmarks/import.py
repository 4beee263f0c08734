"""Times `kerjoule report --power` on made-up logs, beside pandas reading and integrating them.

usage: python3 benchmarks/import.py [--rows N ...] [--tool build/kerjoule]
"""

import argparse
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path


def plain_row(tick: int) -> str:
    return f"{tick / 1000:.6f},{100 + tick * 7919 % 50000 / 100:.2f}\n"


def nvidia_smi_row(tick: int) -> str:
    minutes, ms = divmod(tick * 5, 60000)
    stamp = f"2024/03/25 {minutes // 60:02}:{minutes % 60:02}:{ms / 1000:06.3f}"
    return f"{stamp}, {tick % 100} %, 61, 1410 MHz, {100 + tick * 7919 % 50000 / 100:.2f} W\n"


# Per format: its header, a row, and how pandas gets seconds `t` and watts `w` from the file.
FORMATS: dict[str, tuple[str, Callable[[int], str], str]] = {
    "plain": (
        "time_s,power_w\n",
        plain_row,
        "table = pandas.read_csv(path); t, w = table.time_s.values, table.power_w.values",
    ),
    "nvidia-smi": (
        "timestamp, utilization.gpu [%], temperature.gpu, clocks.sm [MHz], power.draw [W]\n",
        nvidia_smi_row,
        "table = pandas.read_csv(path, skipinitialspace=True)\n"
        "stamps = pandas.to_datetime(table.timestamp, format='%Y/%m/%d %H:%M:%S.%f')\n"
        "t = (stamps - stamps[0]).dt.total_seconds().values\n"
        "w = table['power.draw [W]'].str.rstrip(' W').astype(float).values",
    ),
}
PANDAS = (
    "import pandas, sys; path = sys.argv[1]\n{}\nprint((t[1:] - t[:-1]) @ (w[1:] + w[:-1]) / 2)"
)


def run_once(command: tuple[str, ...]) -> tuple[float, int]:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def measure(*command: str) -> str:
    """Processor time and peak memory of the best of three runs, as two cells of a table."""
    seconds, kib = min(run_once(command) for _ in range(3))
    return f"{seconds:.2f} s | {kib / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 1_000_000, 10_000_000])
    parser.add_argument("--tool", default="build/kerjoule")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    print("| Log | Rows | kerjoule | Memory | pandas | Memory |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        for name, (header, row, reading) in FORMATS.items():
            for rows in arguments.rows:
                with path.open("w") as log:
                    log.write(header)
                    log.writelines(map(row, range(rows)))
                own = measure(arguments.tool, "report", "--power", str(path))
                peer = "not installed | -"
                if importlib.util.find_spec("pandas"):
                    peer = measure(sys.executable, "-c", PANDAS.format(reading), str(path))
                print(f"| {name} | {rows:,} | {own} | {peer} |", flush=True)


if __name__ == "__main__":
    main()
