"""What tracing costs a CUDA program, beside no tracing and a recorder that only drains CUPTI.

Needs an NVIDIA GPU and nvcc, and for the training step PyTorch with torchvision. Each round runs
every tracer once, in shuffled order. Figures are medians with 95 % intervals.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from opencl_overhead import HERE, run, summary

LAUNCHES = 40_000
DRAIN = "only draining CUPTI"


def build(folder: Path) -> None:
    toolkit = Path(shutil.which("nvcc") or sys.exit("nvcc is not on the PATH")).resolve().parents[1]
    cupti = toolkit / "extras/CUPTI"
    shared = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", f"-I{cupti}/include", "-lcupti"]
    shared += [f"-L{cupti}/lib64", f"-Xlinker=-rpath={cupti}/lib64:{toolkit}/lib64"]
    for source, more in (("launches", ["-o", "launches"]), ("drain", [*shared, "-o", "drain.so"])):
        subprocess.run(["nvcc", "-O2", HERE / f"cuda_{source}.cu", *more], cwd=folder, check=True)


def compare(folder: Path, commands: dict[str, list[str]], rounds: int, scale: float) -> None:
    times: dict[str, list[float]] = {name: [] for name in commands}
    shuffler = random.Random(1)
    for _ in range(rounds):
        for name in shuffler.sample(list(commands), len(commands)):
            times[name].append(run(folder, commands[name])[0] * scale)
    for name, own in times.items():
        above = [100 * (a / b - 1) for a, b in zip(own, times[DRAIN], strict=True)]
        print(f"  {name:28} {summary(own, 2):26} {summary(above, 1)} % above draining", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kerjoule", type=Path, default=HERE.parent / "build/kerjoule")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", choices=["launches", "ranges", "training", "memory"], nargs="+")
    parser.add_argument("--built", type=Path, help="a folder holding launches and drain.so")
    options = parser.parse_args()
    parts = options.only or ["launches", "ranges", "training", "memory"]
    with tempfile.TemporaryDirectory() as name:
        folder = options.built.resolve() if options.built else Path(name)
        if not options.built:
            build(folder)
        drain = ["env", f"CUDA_INJECTION64_PATH={folder}/drain.so"]
        kerjoule = [str(options.kerjoule.resolve()), "run", "--"]
        tracers = {"untraced": [], DRAIN: drain, "kerjoule run": kerjoule}
        if "launches" in parts:
            print(f"\nµs for each of {LAUNCHES} empty launches")
            program = ["./launches", str(LAUNCHES)]
            commands = {name: [*tracer, *program] for name, tracer in tracers.items()}
            if "ranges" in parts:
                commands["kerjoule run, in a range"] = [*kerjoule, *program, "ranges"]
            compare(folder, commands, options.rounds, 1e6 / LAUNCHES)
        if "training" in parts:
            print("\nms for a training step of ResNet-50")
            program = [sys.executable, str(HERE / "gpu/train_step.py"), "--time"]
            commands = {name: [*tracer, *program] for name, tracer in tracers.items()}
            compare(folder, commands, options.rounds, 1e3)
        for launches in (100_000, 1_000_000) if "memory" in parts else ():
            program = ["./launches", str(launches), "ranges"]
            added_kib = run(folder, [*kerjoule, *program])[1] - run(folder, [*drain, *program])[1]
            size = (folder / "kerjoule.kj").stat().st_size / launches
            print(f"{launches} launches: {added_kib / 1024:.1f} MiB above draining, {size:.1f} B each")


if __name__ == "__main__":
    main()
