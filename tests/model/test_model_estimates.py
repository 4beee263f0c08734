"""`run` and `report` with a model in place of a sensor."""

import csv
import io
import json

import pytest
from conftest import BUILD, LOAD, by_name, warnings_of, watts

LEVELS = {177: 0.8125, 350: 0.9125, 480: 1.0, 600: 1.1}
IDLE_W = 0.08


def core_w(mhz):
    return 0.6 * mhz / 1e3 * LEVELS[mhz] ** 2


def run_on_mali(machine, mhz, cores, *options):
    machine.write("sys/class/devfreq/11800000.gpu", cur_freq=mhz * 10**6)
    microvolts = round(LEVELS[mhz] * 1e6)
    machine.write("sys/class/regulator/regulator.4", name="vdd_g3d", microvolts=microvolts)
    machine.write("sys/class/thermal/thermal_zone4", type="gpu-thermal", temp=50000)
    busy_w = cores * core_w(mhz)
    env = {
        "OCL_ICD_VENDORS": str(BUILD / "tests/lib/libfake-opencl.so"),
        "FAKE_OPENCL_DEVICES": f"name=Mali-T628,unified=1,units={cores}",
        "FAKE_OPENCL_KERNEL_W": f"light={0.9 * busy_w},heavy={1.1 * busy_w}",
    }
    return machine.run(LOAD, 2.5, "light:0:300", "heavy:0:300", options=options, env=env)


def add_gpu_rail(machine):
    machine.write("sys/firmware/devicetree/base", model="Hardkernel Odroid XU3\0")
    rail = machine.write(
        "sys/class/hwmon/hwmon0",
        name="ina231",
        power1_input=f"@{{power {IDLE_W} 1e6 0.035}}",
        update_interval=35,
    )
    (rail / "device").symlink_to(machine.write("sys/devices/platform/i2c-0/0-0044"))


def test_a_model_of_an_odroid_serves_a_chromebook(machine):
    add_gpu_rail(machine)
    for mhz in (177, 350, 600):
        run_on_mali(machine, mhz, 4, "-o", f"{mhz}.kj")
    machine.kerjoule("model", "fit", "177.kj", "350.kj", "600.kj", "-o", "xu3.ini")
    measured = machine.report("600.kj", "--model", "xu3.ini")
    assert "estimated" not in {kernel["basis"] for kernel in measured["kernels"]}
    assert "Nothing was estimated" in warnings_of(measured)

    (machine.sysroot / "sys/class/hwmon").rename(machine.folder / "hwmon")
    machine.write(
        "sys/class/power_supply/sbs-20-000b",
        type="Battery",
        status="Discharging",
        voltage_now=10000000,
        current_now="@{power 4 -1e5 0.1}",
    )
    assert "estimated" in run_on_mali(machine, 480, 2, "--model", "xu3.ini").stderr
    report = machine.report("--model", "xu3.ini")
    for name, effort in {"light": 0.9, "heavy": 1.1}.items():
        kernel, true_w = by_name(report["kernels"])[name], IDLE_W + effort * 2 * core_w(480)
        assert kernel["basis"] == "estimated"
        assert watts(kernel) == pytest.approx(true_w, rel=0.3)
        assert kernel["energy_low_j"] <= true_w * kernel["time_s"] <= kernel["energy_high_j"]
    assert report["total"]["energy_j"] == machine.report()["total"]["energy_j"]
    assert report["total"]["outside_j"] is None
    refusal = machine.kerjoule("model", "fit", "kerjoule.kj", "-o", "no.ini", status=2).stderr
    assert "no sensor measures its device alone" in refusal


def test_replays_give_the_fixed_power_and_that_of_a_unit(machine):
    add_gpu_rail(machine)
    machine.write("sys/class/devfreq/11800000.gpu", cur_freq=480 * 10**6)
    env = {
        "OCL_ICD_VENDORS": str(BUILD / "tests/lib/libfake-opencl.so"),
        "FAKE_OPENCL_DEVICES": "unified=1,units=4",
        "FAKE_OPENCL_KERNEL_US": "work=3000",
        "FAKE_OPENCL_KERNEL_W": f"work={4 * core_w(480)}",
    }
    program = [BUILD / "tests/bin/spinner", machine.sysroot, 3, 0]
    machine.kerjoule("bench", "--sysroot", machine.sysroot, "--", *program, env=env)
    machine.kerjoule("model", "fit", "kerjoule.kj", "-o", "xu3.ini")
    done = machine.kerjoule("model", "predict", "xu3.ini", "--clock", 480, "--format", "json")
    assert json.loads(done.stdout)["fixed_w"] == pytest.approx(IDLE_W, rel=0.1)
    assert json.loads(done.stdout)["per_unit_w"] == pytest.approx(core_w(480), rel=0.2)


def test_an_estimate_says_so_in_every_format(machine):
    run_on_mali(machine, 480, 4)
    assert machine.report()["kernels"][0]["energy_j"] is None

    def written(format_name):
        return machine.kerjoule("report", "--model", "mali-t628", "--format", format_name).stdout

    report = json.loads(written("json"))
    assert report["total"]["energy_j"] is None
    assert watts(report["kernels"][0]) == pytest.approx(0.08 + 5.9 * 0.48 * 4 / 6)
    assert "thermal budget" in warnings_of(report)
    assert all("estimated" in line for line in written("table").splitlines() if " heavy " in line)
    rows = list(csv.DictReader(io.StringIO(written("csv"))))
    assert {row["basis"] for row in rows if row["energy_j"]} == {"estimated"}
    assert "Estimated, not measured" in written("html")
    slices = [event for event in json.loads(written("trace"))["traceEvents"] if event["ph"] == "X"]
    assert {event["args"]["basis"] for event in slices} == {"estimated"}
    compared = machine.kerjoule("compare", "kerjoule.kj", "kerjoule.kj", "--model", "mali-t628")
    assert "est. " in compared.stdout


def report_on_logs(machine, launches, *options, clocks=None):
    (machine.folder / "kernels.csv").write_text("name,start_s,end_s\n" + launches)
    if clocks:
        rows = "".join(f"{(i + 0.5) / 10},{mhz}\n" for i, mhz in enumerate(clocks))
        (machine.folder / "clocks.csv").write_text("time_s,gpu_mhz\n" + rows)
        options = (*options, "--power", "clocks.csv")
    return machine.report("--kernels", "kernels.csv", *options)


def test_each_launch_gets_the_clock_that_it_ran_at(machine):
    clocks = [177] * 20 + [480] * 20 + [700] * 20
    launches = "slow,0.5,1.5\nboth,1.5,2.5\nbeyond,4.5,5.5\n"
    report = report_on_logs(machine, launches, "--model", "mali-t628", clocks=clocks)
    kernels = by_name(report["kernels"])
    assert kernels["slow"]["above_idle_j"] == pytest.approx(0.689, rel=0.01)
    assert kernels["both"]["above_idle_j"] == pytest.approx((0.689 + 2.832) / 2, rel=0.01)
    assert "700 MHz is outside" in warnings_of(report)


def test_without_a_clock_the_interval_spans_them_all(machine):
    report = report_on_logs(machine, "a,0,1\n", "--model", "mali-t628")
    assert (
        report["kernels"][0]["energy_low_j"] < 0.689 < 4.682 < report["kernels"][0]["energy_high_j"]
    )
    assert "was not recorded" in warnings_of(report)


def test_kernels_that_overlap_divide_the_rating(machine):
    kernels = by_name(report_on_logs(machine, "a,0,2\nb,1,2\n", "--tdp", 10)["kernels"])
    assert [kernels[name]["energy_high_j"] for name in "ab"] == pytest.approx([15, 5])
    assert (kernels["a"]["basis"], kernels["a"]["above_idle_j"]) == ("estimated", None)
    assert kernels["a"]["covered_s"] == 2


def test_a_voltage_and_a_current_give_their_product(machine):
    report = report_on_logs(machine, "a,0,2\n", "--voltage", 5, "--current", 0.5)
    assert report["kernels"][0]["energy_j"] == pytest.approx(5)
    assert report["total"]["energy_j"] is None
