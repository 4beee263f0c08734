"""Replays leave the program's results as they were, or are skipped with the reason."""

import shutil

import pytest
from conftest import by_name, warnings_of
from opencl_support import BIN, FAKE, LIB, POCL, add_card, equip, launches, plain

REPLAYED = BIN / "opencl-replayed"
COPY = LIB / "libopencl-hook-copy.so"  # has the sanitizers, if the tests do
QUICK = ("--kernel", ".", "--time-limit", 0.2)
UNITS = ("--compute-units",)


@pytest.fixture
def machine(machine):
    return equip(machine)


def bench(machine, *program, options=QUICK, env):
    copy = ("env", f"LD_PRELOAD={COPY}", f"OPENCL_LAYERS={COPY}") if program[0] == REPLAYED else ()
    words = ("bench", "--sysroot", machine.sysroot, *options, "--", *copy, *program)
    return machine.kerjoule(*words, env=env).stdout, machine.report()


def check_results(machine, scenario, env, options=QUICK):
    output, report = bench(machine, REPLAYED, scenario, options=options, env=env)
    assert output == plain(machine, REPLAYED, scenario, env=env)
    return report


def replayed(report):
    return {row["symbol"] for row in report.get("replays", [])}


@pytest.mark.parametrize(
    "scenario, kernel, count",
    [
        ("in-place", "add_one", 40),
        ("hidden-from-host", "add_one", 40),
        ("wrongly-read-only", "add_one", 40),
        ("append", "append", 40),
        ("overlap", "overlap", 40),
        ("images", "blur", 40),
        ("shared", "add_one", 40),
        ("quiet-binary", "add_one", 40),
        ("threads", "add_one", 1600),
        ("callbacks", "add_one", 80),
    ],
)
def test_results_are_identical(machine, scenario, kernel, count):
    report = check_results(machine, scenario, POCL)
    assert replayed(report) == {kernel}, warnings_of(report)
    assert launches(report)[kernel] == count


@pytest.mark.parametrize(
    "scenario, reason",
    [
        ("talk", "printf"),
        ("talking-binary", "printf"),
        ("finely-shared", "fine-grained"),
        ("indirectly-shared", "cannot see"),
        ("mapped", "mapped"),
        ("gated", "user event"),
    ],
)
def test_unsafe_kernels_are_skipped(machine, scenario, reason):
    report = check_results(machine, scenario, POCL)
    assert not replayed(report)
    assert reason in warnings_of(report)


@pytest.mark.parametrize("scenario", ["pipe", "queue"])
def test_pipes_and_device_queues_are_skipped(machine, scenario):
    report = check_results(machine, scenario, {**FAKE, "FAKE_OPENCL_DEVICES": "type=cpu"})
    assert not replayed(report)
    assert scenario in warnings_of(report)


def test_full_device(machine):
    env = {**FAKE, "FAKE_OPENCL_DEVICES": "type=cpu,memory=32768"}
    assert replayed(check_results(machine, "crowded", env)) == {"add_one"}


def test_fpga_kernels_must_be_named(machine):
    add_card(machine, "0000:3b:00.0", "@{power 20 1e6 0}")
    env = {**FAKE, "FAKE_OPENCL_DEVICES": "type=accelerator,pci=0000:3b:00.0"}
    report = check_results(machine, "in-place", env, options=())
    assert not replayed(report)
    assert "FPGA" in warnings_of(report)
    assert replayed(check_results(machine, "in-place", env)) == {"add_one"}


def test_power_of_short_kernels(machine):
    env = {
        **FAKE,
        "FAKE_OPENCL_DEVICES": "type=cpu",
        "FAKE_OPENCL_KERNEL_US": "add_one=500,append=500",
        "FAKE_OPENCL_KERNEL_W": "add_one=40,append=10",
    }
    _, report = bench(machine, REPLAYED, "in-place", "append", options=(), env=env)
    replays = by_name(report["replays"])
    assert replays["add_one"]["power_w"] == pytest.approx(50, rel=0.05)
    assert replays["append"]["power_w"] == pytest.approx(20, rel=0.05)


@pytest.mark.parametrize(
    "devices, words, sizes",
    [
        ("units=4", "in-place", {1: 64, 2: 128, 3: 192, 4: 256}),
        ("units=4;units=2", "all-devices in-place", {2: 4096, 4: 4096}),
    ],
)
def test_power_per_compute_unit(machine, devices, words, sizes):
    env = {
        **FAKE,
        "FAKE_OPENCL_DEVICES": devices.replace("units", "type=cpu,unified=1,unit_w=3,units"),
        "FAKE_OPENCL_KERNEL_US": "add_one=1000",
    }
    _, report = bench(machine, REPLAYED, *words.split(), options=(*QUICK, *UNITS), env=env)
    assert {row["units"]: row["size"] for row in report["replays"] if row["units"]} == sizes
    assert report["compute_units"][0]["unit_w"] == pytest.approx(3, rel=0.1)


def test_a_gauge_that_is_never_renewed_gives_a_replay_no_power(machine):
    shutil.rmtree(machine.sysroot / "sys/class/powercap")
    machine.write("sys/class/hwmon/hwmon0", name="power_meter", power1_average=9000000)
    _, report = bench(machine, REPLAYED, "in-place", env=POCL)
    assert [row["power_w"] for row in report["replays"]] == [None]
    assert "renewed too seldom" in warnings_of(report)


def test_compute_units_by_sub_devices(machine):
    env = {**POCL, "POCL_MAX_PTHREAD_COUNT": "3"}
    report = check_results(machine, "in-place", env, options=(*QUICK, *UNITS))
    sizes = {row["units"]: row["size"] for row in report["replays"] if row["units"]}
    assert sizes == {1: 4096, 2: 4096, 3: 4096}
