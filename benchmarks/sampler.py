"""Measures what the sampler costs: CPU time, waiting around the program, and recorded bytes.

usage: sampler.py [BUILD_FOLDER] [--seconds S] [--here]

The machines are made of the tests' fakes. Their NVML calls burn the CPU time that they take on an
H100; their files are plain files, so the time that a real driver spends on a read is not in the
figures. --here measures this machine's own sensors instead.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

CPU_TARGET_PERCENT = 1
WAIT_TARGET_S = 0.5


def write(folder: Path, **files: object) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")


def add_host(root: Path, sockets: int, cores: int, domains: list[str]) -> None:
    for socket in range(sockets):
        zone = f"{root}/sys/class/powercap/intel-rapl:{socket}"
        limit = {"constraint_0_power_limit_uw": 95000000}
        write(Path(zone), name=f"package-{socket}", energy_uj=10**11, **limit)
        for number, domain in enumerate(domains):
            write(Path(f"{zone}:{number}"), name=domain, energy_uj=10**10)
    for core in range(cores):
        clocks = dict.fromkeys(
            ["scaling_cur_freq", "scaling_max_freq", "cpuinfo_max_freq"], 3000000
        )
        write(root / f"sys/devices/system/cpu/cpufreq/policy{core}", **clocks)
    write(root / "sys/class/thermal/thermal_zone0", type="x86_pkg_temp", temp=50000)


def no_sensors(_: Path) -> int:
    return 0


def laptop(root: Path) -> int:
    add_host(root, 1, 8, ["core", "uncore", "dram"])
    card = root / "sys/class/drm/card0"
    write(card, **{f"gt_{kind}_freq_mhz": 1200 for kind in ["act", "cur", "max", "RP0"]})
    write(card / "gt/gt0", rc6_residency_ms=5, throttle_reason_status=0)
    write(card / "device/power", runtime_status="active")
    write(root / "sys/class/power_supply/BAT0", type="Battery", status="Discharging", power_now=1e7)
    return 0


def one_card(_: Path) -> int:
    return 1


def server(root: Path) -> int:
    add_host(root, 2, 200, ["dram"])
    return 8


# Each builds its files and returns how many NVIDIA cards it has.
MACHINES: dict[str, Callable[[Path], int]] = {
    "no sensor (baseline)": no_sensors,
    "laptop: RAPL, i915, battery": laptop,
    "one H100": one_card,
    "200 cores, RAPL, 8 H100": server,
}


def cpu_s(pid: int) -> float:
    stats = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(stat.read_text().split()[0]) for stat in stats) / 1e9


def measure(name: str, build: Path, folder: Path, env: dict[str, str], seconds: float) -> bool:
    recording = folder / "run.kj"
    run = [str(build / "kerjoule"), "run", "-o", str(recording), "--"]
    waits = []
    for _ in range(5):
        start = time.monotonic()
        subprocess.run([*run, "true"], env=env, stderr=subprocess.DEVNULL, check=True)
        waits.append(time.monotonic() - start)
    with subprocess.Popen(
        [*run, "sleep", str(seconds + 6)], env=env, stderr=subprocess.DEVNULL
    ) as process:
        time.sleep(5.5)  # the sampler finds its rates
        before = cpu_s(process.pid), recording.stat().st_size
        time.sleep(seconds)
        percent = 100 * (cpu_s(process.pid) - before[0]) / seconds
        rate = (recording.stat().st_size - before[1]) / seconds
    wait_s = statistics.median(waits)
    print(f"{name:30} {percent:9.2f} % {wait_s:10.2f} s {rate / 1000:9.1f} kB/s", flush=True)
    return percent <= CPU_TARGET_PERCENT and wait_s < WAIT_TARGET_S


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--here", action="store_true")
    options = parser.parse_args()
    build = options.build.resolve()
    machines = {"this machine": no_sensors} if options.here else MACHINES
    print(f"{'machine':30} {'of one core':>11} {'run -- true':>12} {'recording':>14}")
    met = True
    for name, make in machines.items():
        with tempfile.TemporaryDirectory() as folder:
            fakes = {
                "FAKE_NVML": ";".join(["costs=1"] * make(Path(folder))),
                "FAKE_SYS": folder,
                "LD_PRELOAD": str(build / "tests/lib/libfake_kernel.so"),
                "LD_LIBRARY_PATH": str(build / "tests/lib/fake-nvml"),
            }
            env = dict(os.environ) | ({} if options.here else fakes)
            met &= measure(name, build, Path(folder), env, options.seconds)
    verdict = "met" if met else "MISSED"
    print(f"Targets of {CPU_TARGET_PERCENT} % and {WAIT_TARGET_S} s: {verdict}")


if __name__ == "__main__":
    main()
