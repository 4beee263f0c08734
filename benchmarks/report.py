"""Times `kerjoule report` in every format on a simulated hour, and on a tenth of it.

usage: report.py [BUILD_FOLDER]

The hour has 10 million launches of 1,000 kinds. The baseline is the time that it records.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SECONDS, LAUNCHES, KINDS = 3600, 10_000_000, 1000


def cost(*command: str | Path) -> tuple[float, float]:
    """Seconds, and peak memory in MiB."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def main() -> None:
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    print("order     format   a tenth            the hour           of the time recorded")
    with tempfile.TemporaryDirectory() as folder:
        for order, formats in ("loop", "table json csv html trace"), ("shuffled", "table"):
            paths = {part: Path(folder, f"{part}.kj") for part in (10, 1)}
            for part, path in paths.items():
                size = map(str, (SECONDS // part, LAUNCHES // part, KINDS))
                cost(build / "benchmarks/simulated_run", path, *size, order)
            for form in formats.split():
                costs = [
                    cost(build / "kerjoule", "report", path, "--format", form)
                    for path in paths.values()
                ]
                cells = "".join(f"{seconds:5.1f} s {mib:5.0f} MiB  " for seconds, mib in costs)
                print(f"{order:9} {form:7} {cells}{costs[1][0] / SECONDS:7.2%}", flush=True)


if __name__ == "__main__":
    main()
