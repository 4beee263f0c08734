"""What the tests of boards, meters and agents share."""

import contextlib
import json
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, LOAD, by_name, watts

SOURCE = Path(__file__).parents[2]
IDLE_W = 12


class Bus:
    """A running fake_bus. Its `env` puts a process on that bus; `log` is complete after it."""

    def __init__(self, process):
        self.process = process
        root = process.stdout.readline().strip()
        self.env = {"UMOCKDEV_DIR": root, "LD_PRELOAD": "libumockdev-preload.so.0"}
        self.log = []

    def power(self, on):
        self.process.stdin.write(str(int(on)))
        self.process.stdin.flush()

    def lines(self, kind):
        return [line.removeprefix(f"{kind} ") for line in self.log if line.startswith(kind)]


@contextlib.contextmanager
def fake_bus(machine, *chips):
    process = subprocess.Popen(
        [BUILD / "tests/bin/fake_bus", *chips],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=machine.env,
    )
    bus = Bus(process)
    try:
        yield bus
    finally:
        bus.log = process.communicate(timeout=60)[0].splitlines()


def write_board(machine, text):
    path = machine.folder / "kit.ini"
    path.write_text(f"[board]\nname = kit\nbus = 219\n{text}")
    return path


def listing(machine, *options, **how):
    """The sensors and series that `kerjoule sensors` finds, by name."""
    arguments = ["sensors", "--format", "json", "--sysroot", machine.sysroot, *options]
    found = json.loads(machine.kerjoule(*arguments, **how).stdout)
    return by_name(found["sensors"] + found["series"])


def refusal(machine, *options):
    return machine.kerjoule("sensors", "--sysroot", machine.sysroot, *options, status=2).stderr


def check_kernels(machine, options, seconds=3, milliseconds=40, tolerance=0.03, **how):
    """Measures two kernels of known power on the first OpenCL device."""
    kernels = [f"hot:24:{milliseconds}", f"warm:9:{milliseconds}"]
    program = ["env", "-u", "UMOCKDEV_DIR", LOAD, seconds, *kernels]
    report = machine.measure(*program, options=options, **how)
    rows = by_name(report["kernels"])
    assert watts(rows["hot"]) == pytest.approx(IDLE_W + 24, rel=tolerance), report["warnings"]
    assert watts(rows["warm"]) == pytest.approx(IDLE_W + 9, rel=tolerance), report["warnings"]
    return report
