"""`kerjoule sensors` and `kerjoule watch`, and the series that go beside energy."""

import os
import pty
import signal
import struct

import fake_trees as trees
import pytest
from fake_trees import as_this_machine, listing, with_kernel

COMMON = {"name", "label", "scope", "uuid", "pci", "problem"}


def values(series):
    """Each series by its name, as its one field that is a reading."""
    return {
        name: next(value for key, value in row.items() if key not in COMMON)
        for name, row in series.items()
        if name != "cpu-busy"
    }


def test_the_table_says_what_counts_and_how_to_fix_the_rest(machine):
    machine.add_rapl(12)
    machine.add_rapl(3, "core", "intel-rapl:0:0")
    (machine.add_rapl(1, "dram", "intel-rapl:0:1") / "energy_uj").chmod(0)
    trees.hwmon(machine, trees.i2c(machine, 1), name="odd\x1b[31m", power1_input=1000000)
    out = machine.kerjoule("sensors", "--sysroot", machine.sysroot, env=with_kernel(machine)).stdout
    rows = {line.split()[0]: line for line in reversed(out.splitlines()) if line}
    assert " W  counted" in rows["package-0"]
    assert rows["core-0"].endswith("inside package-0")
    assert rows["dram-0"].endswith("unreadable")
    assert "intel-rapl:0:1/energy_uj" in out and "chmod" in out
    assert "\x1b" not in out
    assert max(len(row) for row in rows.values() if "energy_uj" not in row) <= 100


def test_a_machine_without_sensors_gets_advice(machine):
    assert "--meter" in machine.kerjoule("sensors", "--sysroot", machine.sysroot).stdout


def test_a_counter_that_stands_still_has_no_power(machine):
    machine.write("sys/class/powercap/intel-rapl:0", name="package-0", energy_uj=5)
    assert listing(machine)[0]["package-0"]["power_w"] is None


def test_sensors_can_be_chosen_by_name_or_pattern(machine):
    trees.intel_integrated(machine)
    sensors, series = listing(machine, "--sensor", "*core-0")
    assert trees.counted(sensors) == set(sensors) == {"core-0", "uncore-0"}
    assert "i915-00:02.0-clock" in series


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["sensors", "--sysroot", "nowhere"], "nowhere"),
        (["sensors", "--sysroot", "nowhere", "--capture", "x.tar"], "nowhere"),
        (["sensors", "--sysroot", "root", "--sensor", "gpu9"], "gpu9"),
        (["sensors", "--format", "xml"], "xml"),
        (["sensors", "extra"], "extra"),
        (["watch", "--interval", "0"], "--interval"),
        (["watch", "--duration", "-1"], "--duration"),
    ],
)
def test_mistakes_are_named(machine, arguments, words):
    assert words in machine.kerjoule(*arguments, status=2).stderr


def test_nvidia_status(machine):
    card = "clock=1400 reasons=0x4d temperature=71 load=98 processes=2 limit=300 bus=59"
    sensors, series = listing(machine, env=as_this_machine(machine, card))
    assert values(series) == pytest.approx(
        {
            "nvidia0-clock": 1400e6,
            "nvidia0-clock-maximum": 1980e6,
            "nvidia0-throttle": "power+heat",
            "nvidia0-temperature": 71,
            "nvidia0-load": 0.98,
            "nvidia0-processes": 2,
            "nvidia0-limit": 300,
            "nvidia0-limit-default": 700,
        }
    )
    for row in sensors["nvidia0"], series["nvidia0-clock"]:
        assert (row["uuid"], row["pci"]) == (f"{1:032x}", "0000:3b:00.0")


def test_i915_clocks_with_and_without_throttle_files(machine):
    trees.intel_integrated(machine)
    found = values(listing(machine)[1])
    assert found == pytest.approx(
        {
            "i915-00:02.0-clock": 800e6,
            "i915-00:02.0-clock-requested": 1200e6,
            "i915-00:02.0-clock-limit": 1200e6,
            "i915-00:02.0-clock-maximum": 1275e6,
            "i915-00:02.0-idle": pytest.approx(0.25, abs=0.03),
        }
    )
    reasons = {"status": 1, "pl1": 1, "pl4": 0, "prochot": 1}
    files = {f"throttle_reason_{name}": value for name, value in reasons.items()}
    machine.write("sys/class/drm/card0/gt/gt0", **files)
    assert values(listing(machine)[1])["i915-00:02.0-throttle"] == "power+heat"


def test_xe_clocks(machine):
    device = trees.pci(machine, "0000:03:00.0", "xe")
    trees.drm_card(machine, device)
    folder = machine.write(device / "tile0/gt0/freq0", act_freq=2000, cur_freq=2850)
    machine.write(folder / "throttle", status=1, reason_pl1=0, reason_pl4=1)
    assert values(listing(machine)[1]) == {
        "xe-03:00.0-clock": 2000e6,
        "xe-03:00.0-clock-requested": 2850e6,
        "xe-03:00.0-throttle": "current",
    }


@pytest.mark.parametrize(
    "version, size, throttle", [((1, 3), 120, "power"), ((2, 2), 128, "power"), ((1, 0), 120, None)]
)
def test_amdgpu_status(machine, version, size, throttle):
    device = trees.pci(machine, "0000:03:00.0", "amdgpu")
    trees.hwmon(machine, device, name="amdgpu", freq1_input=798080000, temp1_input=44000)
    machine.write(device, pp_dpm_sclk="0: 300Mhz\n1: 798Mhz *\n2: 1366Mhz", gpu_busy_percent=11)
    table = struct.pack("<HBB", size, *version).ljust(size - 8, b"\xff")
    (device / "gpu_metrics").write_bytes(table + struct.pack("<Q", 1 | 1 << 36))
    found = {name.split("-", 2)[2]: value for name, value in values(listing(machine)[1]).items()}
    assert found.pop("throttle", None) == throttle
    assert found == {"clock": 798080000, "clock-maximum": 1366e6, "load": 0.11, "temperature": 44}


@pytest.mark.parametrize("celsius, hot", [(41, False), (100, False), (109, True), (65535, False)])
def test_an_amdgpu_hot_spot_throttles_only_near_its_limit(machine, celsius, hot):
    device = trees.pci(machine, "0000:03:00.0", "amdgpu")
    trees.hwmon(machine, device, name="amdgpu", temp2_crit=110000)
    table = struct.pack("<HBBHH", 120, 1, 3, 38, celsius).ljust(112, b"\xff")
    (device / "gpu_metrics").write_bytes(table + struct.pack("<Q", 1 << 36))
    assert (values(listing(machine)[1])["amdgpu-03:00.0-throttle"] == "heat") == hot


@pytest.mark.parametrize("edge, celsius", [({"temp1_input": 44000}, 44), ({}, 52)])
def test_an_amdgpu_without_an_edge_temperature_gives_its_hot_spots(machine, edge, celsius):
    device = trees.pci(machine, "0000:03:00.0", "amdgpu")
    trees.hwmon(machine, device, name="amdgpu", temp2_input=52000, **edge)
    assert values(listing(machine)[1]) == {"amdgpu-03:00.0-temperature": celsius}


def test_a_jetsons_status(machine):
    gpu = machine.write("sys/devices/57000000.gpu", load=437)
    trees.link(machine.write("sys/class/devfreq/57000000.gpu") / "device", gpu)
    machine.write("sys/class/thermal/thermal_zone1", type="GPU-therm", temp=-256000)
    machine.write("sys/class/thermal/cooling_device1", type="gpu_scaling", cur_state=3)
    machine.write("sys/class/thermal/cooling_device2", type="gpu-balanced", cur_state=0)
    found = values(listing(machine)[1])
    assert found["gpu-load"] == pytest.approx(0.437)
    assert found["gpu-temperature"] is None
    assert found["gpu-throttle"] != "heat"
    machine.write("sys/class/thermal/cooling_device2", cur_state=1)
    assert values(listing(machine)[1])["gpu-throttle"] == "heat"


def test_a_system_on_a_chip(machine):
    machine.write("sys/class/devfreq/10c20000.memory-controller", cur_freq=825000000)
    machine.write(
        "sys/class/devfreq/11800000.gpu",
        cur_freq=420000000,
        max_freq=480000000,
        available_frequencies="177000000 600000000 420000000",
        governor="simple_ondemand",
    )
    machine.write("sys/class/regulator/regulator.1", name="vdd_g3ds", microvolts=900000)
    machine.write("sys/class/regulator/regulator.2", name="vdd_g3d", microvolts=1037500)
    machine.write("sys/class/thermal/thermal_zone0", type="cpu0-thermal", temp=61000)
    machine.write("sys/class/thermal/thermal_zone4", type="gpu-thermal", temp=55000)
    machine.write("sys/class/thermal/cooling_device2", type="devfreq-11800000.gpu", cur_state=2)
    for first, khz in {0: 1400000, 4: 2000000}.items():
        machine.write(
            f"sys/devices/system/cpu/cpufreq/policy{first}",
            scaling_cur_freq=khz // 2,
            cpuinfo_max_freq=khz,
            scaling_governor="ondemand",
        )
    assert values(listing(machine)[1]) == pytest.approx(
        {
            "gpu-clock": 420e6,
            "gpu-clock-limit": 480e6,
            "gpu-clock-maximum": 600e6,
            "gpu-voltage": 1.0375,
            "gpu-temperature": 55,
            "gpu-throttle": "heat",
            "cpu-temperature": 61,
            "cpu0-clock": 700e6,
            "cpu0-clock-maximum": 1400e6,
            "cpu4-clock": 1000e6,
            "cpu4-clock-maximum": 2000e6,
        }
    )
    facts = machine.measure("true")["run"]["facts"]
    assert (facts["gpu governor"], facts["cpu4 governor"]) == ("simple_ondemand", "ondemand")


def test_the_mali_vendor_driver(machine):
    machine.write("sys/devices/11800000.mali", clock=543, vol=1037500, utilization=87)
    assert values(listing(machine)[1]) == pytest.approx(
        {"gpu-clock": 543e6, "gpu-voltage": 1.0375, "gpu-load": 0.87}
    )


def test_busy_time_is_the_mean_over_the_cores(machine):
    cores = "".join(f"\ncpu{core} 0 0 0 0 0 0 0" for core in range(4))
    machine.write("proc", stat="@cpu  {energy 2 100 0 0} 0 {energy 1 100 0 0} 999 9 0 0" + cores)
    assert listing(machine)[1]["cpu-busy"]["busy"] == pytest.approx(0.75, abs=0.05)


def test_watch_prints_lines_into_a_pipe_and_ends_quietly_when_it_closes(machine):
    env = as_this_machine(machine, "watts=312 clock=1400 reasons=4")
    with machine.start("watch", "--interval", "0.1", env=env) as process:
        line = process.stdout.readline()
        process.stdout.close()
        assert process.wait(60) == 0
        assert process.stderr.read() == ""
    assert "total 312 W, nvidia0 312 W, nvidia0-clock 1400 MHz, nvidia0-throttle power" in line
    assert "\x1b" not in line


def test_watch_redraws_a_terminal(machine):
    ours, theirs = pty.openpty()
    env = as_this_machine(machine, "watts=312 clock=1400 reasons=4")
    machine.kerjoule("watch", "--interval", "0.1", "--duration", "0.2", env=env, stdout=theirs)
    screen = os.read(ours, 65536).decode()
    assert screen.startswith("\x1b[H\x1b[J312 W in all")
    assert "1400 MHz of 1980 MHz" in screen and "throttle: power" in screen


def test_watch_puts_sensors_back_when_interrupted(machine):
    trees.odroid_vendor(machine)
    with machine.start("watch", "--interval", "0.1", "--sysroot", machine.sysroot) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert (machine.sysroot / "sys/bus/i2c/drivers/INA231/0-0044/enable").read_text() == "0\n"
