"""What tracing costs a CUDA program, beside no tracing and a recorder that only drains CUPTI.

Needs an NVIDIA GPU and nvcc, and for the training step PyTorch with torchvision. One process runs
under each tracer, and in each round they take turns in shuffled order. Figures are medians with
95 % intervals.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from opencl_overhead import HERE, summary

LAUNCHES, STEPS = 30_000, 6
DRAIN = "only draining CUPTI"


class Worker:
    """A program that does as much work as each line of its input says."""

    def __init__(self, folder: Path, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        self.times: list[float] = []
        self.peaks_kib: list[int] = []

    def work(self, amount: int) -> None:
        assert self.process.stdin and self.process.stdout
        print(amount, file=self.process.stdin, flush=True)
        seconds, kib = self.process.stdout.readline().split()
        self.times.append(float(seconds))
        self.peaks_kib.append(int(kib))


def build(folder: Path) -> None:
    toolkit = Path(shutil.which("nvcc") or sys.exit("nvcc is not on the PATH")).resolve().parents[1]
    cupti = toolkit / "extras/CUPTI"
    shared = ["-shared", "-Xcompiler=-fPIC", "-x", "c++", f"-I{cupti}/include", "-lcupti"]
    shared += [f"-L{cupti}/lib64", f"-Xlinker=-rpath={cupti}/lib64:{toolkit}/lib64"]
    for source, more in (("launches", ["-o", "launches"]), ("drain", [*shared, "-o", "drain.so"])):
        subprocess.run(["nvcc", "-O2", *more, HERE / f"cuda_{source}.cu"], cwd=folder, check=True)


def compare(workers: dict[str, Worker], amount: int, rounds: int, scale: float) -> None:
    shuffler = random.Random(1)
    for _ in range(1 + rounds):
        for name in shuffler.sample(list(workers), len(workers)):
            workers[name].work(amount)
    floor = workers[DRAIN]
    for name, worker in workers.items():
        output = worker.process.communicate("")[0]
        if worker is floor and "drained" not in output:
            sys.exit("the draining recorder did not load")
        times = worker.times[1:]  # after the warm-up
        above = [100 * (a / b - 1) for a, b in zip(times, floor.times[1:], strict=True)]
        early, late = ((worker.peaks_kib[at] - floor.peaks_kib[at]) / 1024 for at in (4, -1))
        print(f"  {name:26} {summary([scale * time for time in times], 2):24}", end=" ")
        print(f"against draining {summary(above, 1)} %, {early:+.1f} then {late:+.1f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kerjoule", type=Path, default=HERE.parent / "build/kerjoule")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", choices=["launches", "training"])
    parser.add_argument("--built", type=Path, help="a folder holding launches and drain.so")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = options.built.resolve() if options.built else Path(name)
        if not options.built:
            build(folder)
        kerjoule = [str(options.kerjoule.resolve()), "run"]
        drain = ["env", f"CUDA_INJECTION64_PATH={folder}/drain.so"]
        tracers = {"untraced": [], DRAIN: drain, "kerjoule run": [*kerjoule, "--"]}

        def start(program: list[str]) -> dict[str, Worker]:
            return {name: Worker(folder, [*tracer, *program]) for name, tracer in tracers.items()}

        if options.only != "launches":
            print("ms for a training step of ResNet-50")
            trainers = start([sys.executable, str(HERE / "gpu/train_step.py"), "--time"])
            compare(trainers, STEPS, options.rounds, 1e3)
        if options.only != "training":
            print("µs for an empty launch")
            ranged = Worker(folder, [*kerjoule, "-o", "ranged.kj", "--", "./launches", "range"])
            workers = {**start(["./launches"]), "kerjoule run, in a range": ranged}
            compare(workers, LAUNCHES, options.rounds, 1e6)


if __name__ == "__main__":
    main()
