"""What the OpenCL tests share."""

import subprocess
from pathlib import Path

from conftest import BUILD

BIN = BUILD / "tests/bin"
LIB = BUILD / "tests/lib"
FAKE_DRIVER = LIB / "libfake-opencl.so"
FAKE = {"OCL_ICD_VENDORS": str(FAKE_DRIVER)}
POCL = {"OCL_ICD_VENDORS": "pocl.icd"}


def equip(machine):
    machine.add_rapl(10)
    machine.env["LSAN_OPTIONS"] = f"suppressions={Path(__file__).parent / 'leaks.txt'}"
    return machine


def add_card(machine, address, microwatts):
    number = len(list(machine.sysroot.glob("sys/class/hwmon/*")))
    hwmon = machine.write(f"sys/class/hwmon/hwmon{number}", name="amdgpu", power1_input=microwatts)
    (hwmon / "device").symlink_to(machine.write(f"sys/devices/pci0000:00/{address}"))


def plain(machine, *program, env):
    """The output of a program without kerjoule."""
    return subprocess.run(
        program, env={**machine.env, **env}, capture_output=True, text=True, check=True, timeout=300
    ).stdout


def launches(report):
    return {row["symbol"]: row["launches"] for row in report["kernels"]}
