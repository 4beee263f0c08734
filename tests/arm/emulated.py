"""An ARM build under qemu, working with this machine's command. .ci/cross-arm runs these."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, by_name, warnings_of, watts

ARM = Path(os.environ["ARM_BUILD"])
QEMU = os.environ["ARM_EMULATOR"].split("\n")
BIN, LIB = ARM / "tests/bin", ARM / "tests/lib"
HOOK = ARM / "lib/kerjoule/libkerjoule-opencl.so"
DRIVER = {"OPENCL_LIBRARY": str(LIB / "libfake-opencl.so")}
EXAMPLE = Path(__file__).parents[2] / "examples/h200.kj"


def emulated(*program, preload=""):
    return [*QEMU, "-E", f"LD_PRELOAD={preload}", *map(str, program)]


def output(program, env=None):
    return subprocess.run(program, env=env, stdout=subprocess.PIPE, check=True, timeout=300).stdout


def launches(report):
    return {row["symbol"]: row["launches"] for row in report["kernels"]}


def test_a_recording_has_the_same_bytes_and_opens_here(machine):
    recording = output(emulated(BIN / "record-sample"))
    assert recording == output([BUILD / "tests/bin/record-sample"])
    (machine.folder / "kerjoule.kj").write_bytes(recording)
    report = machine.report()
    assert report["total"]["energy_j"] == pytest.approx(500)
    assert by_name(report["kernels"])["long"]["time_s"] == pytest.approx(5)
    assert by_name(report["regions"])["solve"]["time_s"] == pytest.approx(7)
    assert list(by_name(report["sensors"])) == ["boärd"]


def test_a_recording_from_another_machine_opens_there():
    items = output(emulated(BIN / "record-dump", EXAMPLE))
    assert b"launch" in items
    assert items == output([BUILD / "tests/bin/record-dump", EXAMPLE])


@pytest.mark.parametrize("program", ["opencl-direct", "opencl-opening"])
def test_the_hook_counts_each_launch_and_is_invisible(machine, program):
    words = (BIN / program, "open", "mixed", "look", "probe")
    shown = machine.run(*emulated(*words, preload=HOOK), env=DRIVER).stdout
    assert shown == output(emulated(*words), {**os.environ, **DRIVER}).decode()
    counts = launches(machine.report())
    assert (counts["first"], counts["second"], counts["copy to device"]) == (209, 100, 1)


def test_the_hook_keeps_up_with_eight_threads(machine):
    report = machine.measure(*emulated(BIN / "opencl-direct", "open", "threads", preload=HOOK))
    assert launches(report) == {"second": 20000}


def test_times_beyond_32_bits(machine):
    program = emulated(BIN / "opencl-direct", "open", "one", "_exit", preload=HOOK)
    report = machine.measure(*program, env={"FAKE_OPENCL_KERNEL_US": "first=4400000"})
    assert by_name(report["kernels"])["first"]["time_s"] == pytest.approx(4.4, abs=0.5)


def test_dlsym_still_sees_its_caller(machine):
    names = ("run_words", "puts", "nothing", "clEnqueueNDRangeKernel")
    words = (BIN / "opencl-host", LIB / "libopencl-bystander.so", *names)
    assert machine.run(*emulated(*words, preload=HOOK)).stdout == output(emulated(*words)).decode()


def test_regions(machine):
    regions = by_name(machine.measure(*emulated(BIN / "marking", "threads"))["regions"])
    assert regions["outer"]["launches"] == 20000


def test_the_library_measures_and_saves(machine):
    machine.add_rapl(10)
    recording = machine.folder / "kerjoule.kj"
    # The live sensor files are preloaded into the emulator, which makes the program's reads.
    env = {key: value for key, value in machine.env.items() if key != "FAKE_METER"}
    words = output(emulated(BIN / "measuring", machine.sysroot, recording, 0, 50), env).split()
    assert float(words[0]) / float(words[3]) == pytest.approx(10, rel=0.05)
    assert watts(machine.report()["total"]) == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize("agent", ["bin/kerjoule-agent", "static-agent"])
def test_the_agent(machine, agent):
    machine.add_rapl(50, part=0)
    remote = shlex.join(emulated(ARM / agent, "--sysroot", machine.sysroot))
    empty = machine.folder / "empty"
    empty.mkdir()
    machine.kerjoule("run", "--sysroot", empty, "--remote", remote, "sleep", 1)
    report = machine.report()
    assert watts(report["total"]) == pytest.approx(50, rel=0.05)
    assert "gap" not in warnings_of(report)
