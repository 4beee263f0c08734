"""The macOS back ends on a pretend Mac, which fake_mac.h describes."""

import json
import subprocess

import pytest
from conftest import BUILD, LOAD, by_name, warnings_of, watts

GPU = "unified=1,name=Apple M1"
IN_TICKS = ",drift_ppm=-976000"  # 24 counts a microsecond


def mac(machine, traits, *arguments, device=GPU):
    env = {
        **machine.env,
        "FAKE_MAC": traits,
        "OCL_ICD_VENDORS": str(BUILD / "tests/lib/libfake-opencl.so"),
        "FAKE_OPENCL_DEVICES": device,
        "FAKE_OPENCL_KERNEL_US": "hot=150000,cold=100000",
        "FAKE_OPENCL_KERNEL_W": "hot=40,cold=10",
    }
    command = [BUILD / "bin/kerjoule-fake-mac", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=machine.folder, env=env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def measure(machine, traits, *program, **how):
    mac(machine, traits, "run", "--", *program, **how)
    return machine.report()


def counted_watts(report):
    """Of the sensors that drew anything."""
    seconds = report["total"]["duration_s"]
    drawing = [row for row in report["sensors"] if row["counted"] and row["energy_j"]]
    return {row["name"]: row["energy_j"] / seconds for row in drawing}


@pytest.mark.parametrize(
    "traits, expected",
    [
        ("", {"cpu": 6, "dram": 2}),
        ("ultra unstamped", {"cpu": 6, "cpu.2": 6, "dram": 2, "dram.2": 2}),
        ("neural", {"cpu": 6, "dram": 2, "ane": 3}),
        ("batched neural", {"cpu": 6, "dram": 2, "ane": 3}),
        ("batched restamped", {"cpu": 6, "dram": 2}),
    ],
)
def test_each_joule_counts_once_in_its_own_unit(machine, traits, expected):
    report = measure(machine, traits, "sleep", 0.5)
    assert counted_watts(report) == pytest.approx(expected, rel=0.15)
    assert by_name(report["sensors"])["gpu"]["energy_j"] == 0
    assert "no figure" not in warnings_of(report)
    assert "gap" not in warnings_of(report)


@pytest.mark.parametrize(
    "traits, unknown, cause",
    [
        ("still", {"cpu", "dram"}, "does not keep the channel CPU Energy up to date"),
        ("still restamped", {"cpu", "dram"}, "cpu has no figure"),
        ("odd-unit", {"dram"}, "counts in 'mW'"),
        ("sandboxed", {"gpu", "system"}, "outside any sandbox"),
    ],
)
def test_what_cannot_be_read_is_unknown_and_not_zero(machine, traits, unknown, cause):
    report = measure(machine, traits, "sleep", 0.3)
    missing = {row["name"] for row in report["sensors"] if row["energy_j"] is None}
    assert missing - {"ane", "gpu-sram"} == unknown
    assert cause in warnings_of(report)


def test_a_busy_gpu_whose_energy_stands_still_is_not_at_zero_watts(machine):
    report = measure(machine, "dead-gpu", "sleep", 0.5)
    assert by_name(report["sensors"])["gpu"]["energy_j"] is None


@pytest.mark.parametrize("traits, device", [("still", GPU + IN_TICKS), ("", GPU), ("intel", GPU)])
def test_kernels_have_their_time_and_power(machine, traits, device):
    report = measure(machine, traits, LOAD, 3, "hot:0:1", "cold:0:1", device=device)
    kernels = by_name(report["kernels"])
    assert 0.149 < kernels["hot"]["time_s"] / kernels["hot"]["launches"] < 0.5
    assert watts(kernels["hot"]) == pytest.approx(40, abs=4)
    assert watts(kernels["cold"]) == pytest.approx(10, abs=4)


def test_the_clock_is_weighted_by_the_time_in_each_waking_state(machine):
    listing = json.loads(mac(machine, "dead-gpu", "sensors", "--format", "json"))
    series = by_name(listing["series"])
    assert series["gpu-clock"]["clock_hz"] == pytest.approx(0.25 * 400e6 + 0.75 * 1200e6)
    assert series["gpu-clock-maximum"]["maximum_clock_hz"] == 1200e6
    assert series["gpu-load"]["busy"] == pytest.approx(0.5)


def test_an_intel_macs_keys_are_probed_and_decoded(machine):
    report = measure(machine, "intel", "sleep", 0.3)
    seconds = report["total"]["duration_s"]
    assert {row["name"]: row["energy_j"] / seconds for row in report["sensors"]} == pytest.approx(
        {"system": 30.5, "package": 12.25, "cores": 4.75, "gpu": 0, "memory": 3}
    )
    assert watts(report["total"]) == pytest.approx(15.25)
