"""What any installed kerjoule must be able to do."""

import json
import subprocess

import pytest
from conftest import LOAD, by_name, watts


def output(*command, **how):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_main_job(machine, kerjoule):
    machine.add_rapl(idle_w=10)
    how = {"cwd": machine.folder, "env": machine.env}
    output(kerjoule, "run", "--sysroot", machine.sysroot, "--", LOAD, 2, "work:30:20", **how)
    report = json.loads(output(kerjoule, "report", "--format", "json", **how))
    assert watts(by_name(report["kernels"])["work"]) == pytest.approx(40, rel=0.05)
    output(kerjoule, "report", "--response", "nvidia-hopper", **how)
