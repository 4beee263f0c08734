"""What the OpenCL tests share."""

import subprocess

from conftest import BUILD

BIN = BUILD / "tests/bin"
LIB = BUILD / "tests/lib"
FAKE_DRIVER = LIB / "libfake-opencl.so"
FAKE = {"OCL_ICD_VENDORS": str(FAKE_DRIVER)}
POCL = {"OCL_ICD_VENDORS": "pocl.icd"}


def plain(machine, *program, env):
    """The output of a program without kerjoule."""
    return subprocess.run(
        program, env={**machine.env, **env}, capture_output=True, text=True, check=True, timeout=300
    ).stdout


def launches(report):
    return {row["symbol"]: row["launches"] for row in report["kernels"]}
