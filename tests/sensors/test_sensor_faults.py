"""Faults that other tools have had with sensors, each from the files to the report."""

import fake_trees as trees
import pytest
from conftest import RAPL_RANGE, by_name, warnings_of, watts
from fake_trees import as_this_machine, counted, energy, listing, measure_here, power, with_kernel

SHORT = ("sleep", "0.5")


def midway(command, before=0.3, after=0.3):
    return "sh", "-c", f"sleep {before}; {command}; sleep {after}"


def total_watts(report):
    return watts(report["total"])


def plain_counter(machine, start, **files):
    zone = machine.write("sys/class/powercap/intel-rapl:0", name="package-0", **files)
    (zone / "energy_uj").write_text(f"{start}\n")
    return zone / "energy_uj"


@pytest.mark.parametrize("write", ["echo 5000000 > {0}", "echo 5000000 > new; mv new {0}"])
def test_wrap(machine, write):
    counter = plain_counter(machine, 262133328850, max_energy_range_uj=RAPL_RANGE)
    report = machine.measure(*midway(write.format(counter)))
    assert report["total"]["energy_j"] == pytest.approx(15)


def test_several_wraps(machine):
    machine.add_rapl(50, wrap=20000000)
    report = machine.measure("sleep", "1.4")
    assert report["total"]["duration_s"] > 1.3
    assert total_watts(report) == pytest.approx(50, rel=0.01)


def test_a_fall_that_is_no_wrap(machine):
    counter = plain_counter(machine, 4000000000)
    steps = f"echo 10000 > {counter}; sleep 0.3; echo 2010000 > {counter}"
    report = machine.measure(*midway(steps))
    assert report["total"]["energy_j"] == pytest.approx(2)
    assert len(report["total"]["gaps"]) == 1
    assert "fell back" in warnings_of(report)


def test_suspend(machine):
    machine.add_rapl(10)
    report = machine.measure(*midway("touch slept"), env=with_kernel(machine, FAKE_SUSPEND="slept"))
    assert "suspended for 600 s" in warnings_of(report)
    assert len(report["total"]["gaps"]) == 1
    assert report["total"]["duration_s"] < 60
    assert total_watts(report) == pytest.approx(10, rel=0.01)


def test_nested_domains(machine):
    machine.add_rapl(4)
    machine.add_rapl(1, "core", "intel-rapl:0:0")
    machine.add_rapl(0.2, "uncore", "intel-rapl:0:1")
    machine.add_rapl(10, "psys", "intel-rapl:1")
    machine.add_rapl(4, "package-0", "intel-rapl-mmio:0")
    report = machine.measure(*SHORT)
    assert total_watts(report) == pytest.approx(4, rel=0.01)
    assert counted(report["sensors"]) == {"package-0"}
    assert {row["name"]: watts(row) for row in report["sensors"]} == pytest.approx(
        {"package-0": 4, "core-0": 1, "uncore-0": 0.2, "psys": 10, "mmio-package-0": 4}, rel=0.01
    )


def test_memory_is_beside_its_package(machine):
    machine.add_rapl(40)
    machine.add_rapl(5, "dram", "intel-rapl:0:0")
    assert total_watts(machine.measure(*SHORT)) == pytest.approx(45, rel=0.01)


def dies(machine, *counters):
    for die, counter in enumerate(counters):
        folder = f"sys/class/powercap/intel-rapl:{die}"
        machine.write(folder, name=f"package-0-die-{die}", energy_uj=counter)


def test_one_counter_under_two_names(machine):
    # Like the real one it moves in steps, so that two reads in a row mostly agree.
    dies(machine, *[energy(68, scale=10) + "00000"] * 2)
    assert total_watts(machine.measure(*SHORT)) == pytest.approx(68, rel=0.01)


def test_two_dies_with_their_own_counters(machine):
    dies(machine, energy(40), energy(30))
    assert total_watts(machine.measure(*SHORT)) == pytest.approx(70, rel=0.01)


def test_two_dies_that_only_start_out_equal(machine):
    dies(machine, 0, 0)
    zone = machine.sysroot / "sys/class/powercap/intel-rapl"
    step = f"echo $((i*4))000000 > {zone}:0/energy_uj; echo $((i*3))000000 > {zone}:1/energy_uj"
    report = machine.measure(*midway(f"for i in $(seq 10); do {step}; sleep 0.1; done", 0.1, 0))
    assert report["total"]["energy_j"] == pytest.approx(70)


@pytest.mark.parametrize(
    "files",
    [
        {"name": "amdgpu", "power1_input": 35000000},
        {"name": "amdgpu", "power1_average": 35000000},
        {"name": "amdgpu", "power1_average": 35000000, "power1_input": ""},
        {"name": "xe", "energy2_input": energy(35)},
    ],
)
def test_another_file_than_expected(machine, files):
    trees.hwmon(machine, trees.pci(machine, "0000:03:00.0", files["name"]), **files)
    assert total_watts(machine.measure(*SHORT)) == pytest.approx(35, rel=0.01)


def test_no_permission(machine):
    machine.add_rapl(40)
    locked = machine.add_rapl(30, "package-1", "intel-rapl:1") / "energy_uj"
    locked.chmod(0)
    report = machine.measure(*SHORT, env=with_kernel(machine))
    assert by_name(report["sensors"])["package-1"]["energy_j"] is None
    assert str(locked) in warnings_of(report) and "sudo" in warnings_of(report)
    assert total_watts(report) == pytest.approx(40, rel=0.01)


@pytest.mark.parametrize("kind", ["counter", "power"])
def test_reads_that_fail(machine, kind):
    if kind == "counter":
        machine.add_rapl(50)
    else:
        trees.hwmon(machine, trees.i2c(machine, 1), name="meter", power1_input=power(50))
    report = machine.measure("sleep", "1", env=with_kernel(machine, FAKE_BUSY="10"))
    assert report["sensors"][0]["missing"] == 3
    assert total_watts(report) == pytest.approx(50, rel=0.01)


@pytest.mark.parametrize("microwatts", [750000000, 2**32 - 1, -19000000, 2**64 - 1])
def test_false_values(machine, microwatts):
    device = trees.pci(machine, "0000:03:00.0", "amdgpu")
    trees.hwmon(machine, device, name="amdgpu", power1_average=microwatts, power1_cap=175000000)
    report = machine.measure(*SHORT)
    assert report["total"]["energy_j"] is None
    assert "amdgpu-03:00.0 has no figure" in warnings_of(report)


def test_false_values_from_nvml(machine):
    report = measure_here(
        machine, *SHORT, env=as_this_machine(machine, "watts=750 limit=175 lacks=counter")
    )
    assert report["total"]["energy_j"] is None
    assert "175 W" in warnings_of(report)


def test_a_limit_that_is_raised_makes_no_value_false(machine):
    env = as_this_machine(machine, "watts=90 limit=100 watts_file=watts limit_file=limit")
    report = measure_here(machine, *midway("echo 400 | tee limit > watts", 0, 1), env=env)
    assert report["sensors"][0]["rejected"] == 0
    assert total_watts(report) > 200


def test_battery(machine):
    folder = trees.battery(machine, current_now=-500000, voltage_now=12000000)
    report = machine.measure(*midway(f"echo Charging > {folder}/status", 0.6, 0.6))
    assert total_watts(report) == pytest.approx(6)
    assert len(report["total"]["gaps"]) == 1
    assert "charging" in warnings_of(report)
    report = machine.measure(*SHORT)
    assert report["total"]["energy_j"] is None
    assert "charging" in warnings_of(report)


def test_two_batteries_are_one_sensor_while_no_charger_helps(machine):
    trees.battery(machine, "BAT0", "Not charging", power_now=0)
    trees.battery(machine, "BAT1", power_now=7000000)
    assert listing(machine)[0]["battery-BAT0-BAT1"]["power_w"] == pytest.approx(7)
    machine.write("sys/class/power_supply/AC", type="Mains", online=1)
    assert "unplugged" in listing(machine)[0]["battery-BAT0-BAT1"]["problem"]


def test_a_battery_that_helps_a_weak_usb_charger_is_not_the_whole_machine(machine):
    trees.battery(machine, power_now=2000000)
    port = machine.write("sys/class/power_supply/CROS_USBPD_CHARGER0", type="USB", online=0)
    assert listing(machine)[0]["battery-BAT0"]["power_w"] == pytest.approx(2)
    machine.write(port, online=1)
    assert "unplugged" in listing(machine)[0]["battery-BAT0"]["problem"]


@pytest.mark.parametrize(
    "card, sensor, response",
    [
        ("capability=90", "nvidia0", "nvidia-hopper"),
        ("capability=89", "nvidia0", None),
        ("capability=80 lacks=samples,instant,counter", "nvidia0", "nvidia-instant-25ms"),
        ("capability=86 lacks=samples,counter,status", "nvidia0", "nvidia-100ms"),
        ("capability=86 lacks=samples,instant,counter", "nvidia0", "nvidia-average"),
        ("capability=61 lacks=samples,instant,counter", "nvidia0", "nvidia-volta"),
        ("capability=35 lacks=samples,instant,counter", "nvidia0", "nvidia-kepler"),
        ("lacks=samples,instant,usage", "nvidia0-counter", "nvidia-counter"),
    ],
)
def test_unsupported_calls(machine, card, sensor, response):
    sensors, _ = listing(machine, env=as_this_machine(machine, f"watts=120 {card}"))
    assert counted(sensors) == {sensor}
    assert sensors[sensor]["response"] == response
    assert sensors[sensor]["power_w"] == pytest.approx(120, rel=0.05)


def test_unsupported_calls_leave_another_sensor_or_none(machine):
    env = as_this_machine(machine, "lacks=samples,instant,usage,counter")
    report = measure_here(machine, *SHORT, env=env)
    assert report["total"]["energy_j"] is None
    assert "no sensor" in warnings_of(report) and "neither power nor energy" in warnings_of(report)
    machine.add_rapl(20)
    assert total_watts(measure_here(machine, *SHORT, env=env)) == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize("lacks", ["samples,usage", "samples,instant"])
def test_field_status(machine, lacks):
    env = as_this_machine(machine, f"watts=120 capability=75 lacks={lacks},counter")
    assert total_watts(measure_here(machine, *SHORT, env=env)) == pytest.approx(120)


def test_sources_disagree(machine):
    env = as_this_machine(machine, "watts=327 counter_watts=187")
    report = measure_here(machine, "sleep", "1", env=env)
    assert total_watts(report) == pytest.approx(327)
    assert "disagree: nvidia0 gives" in warnings_of(report)


@pytest.mark.parametrize("step_s", [-2, 2, -3600])
def test_clock_step(machine, step_s):
    env = as_this_machine(machine, "watts=100 watts_file=watts", FAKE_WALL_STEP="step")
    steps = f"echo {step_s} > step; sleep 0.4; cat /proc/uptime; echo 300 > watts; sleep 0.6"
    program = "sh", "-c", f"sleep 0.4; {steps}; echo 100 > watts; cat /proc/uptime"
    out = machine.kerjoule("run", "--", *program, env=env).stdout
    first, second = (float(line.split()[0]) for line in out.splitlines())
    total = machine.report()["total"]
    assert total["gaps"] == []
    assert total["energy_j"] - 100 * total["duration_s"] == pytest.approx(
        200 * (second - first), rel=0.15
    )


@pytest.mark.parametrize(
    "cards, name, words",
    [("init_error=18", "nvidia", "restart"), ("watts=1; handle_error=4", "nvidia1", "/dev/nvidia")],
)
def test_a_driver_that_refuses_is_explained(machine, cards, name, words):
    assert words in listing(machine, env=as_this_machine(machine, cards))[0][name]["problem"]


def test_a_sysroot_hides_this_machines_cards(machine):
    env = as_this_machine(machine, "watts=100")
    assert listing(machine, "--sysroot", machine.sysroot, env=env)[0] == {}
    assert "nvidia0" in listing(machine, "--sysroot", "/", env=env)[0]


def perf_unit(machine):
    unit = "sys/bus/event_source/devices/power"
    machine.write(unit, type=23, cpumask="0,4")
    for name, number in {"cores": 1, "pkg": 2, "ram": 3, "psys": 5}.items():
        files = {
            f"energy-{name}": f"event=0x{number:02x}",
            f"energy-{name}.scale": "2.3283064365386962890625e-10",
        }
        machine.write(f"{unit}/events", **files)


def test_perf_events_stand_in_for_locked_files(machine):
    perf_unit(machine)
    (machine.add_rapl(1) / "energy_uj").chmod(0)
    machine.add_rapl(24, "package-1", "intel-rapl:1")
    report = measure_here(machine, *SHORT, env=as_this_machine(machine, FAKE_PERF="allow"))
    sensors = by_name(report["sensors"])
    assert counted(sensors) == {"package-0", "package-1", "dram-0", "dram-1"}
    assert total_watts(report) == pytest.approx(20 + 24 + 30 + 34, rel=0.01)
    assert watts(sensors["psys"]) == pytest.approx(50, rel=0.01)
    assert "no permission" not in warnings_of(report)


@pytest.mark.parametrize("vendor, dies", [("0000", (0, 1)), ("0002", (0,))], ids=["Intel", "AMD"])
def test_perf_events_of_dies_add_up_only_where_each_has_a_counter(machine, vendor, dies):
    perf_unit(machine)
    cpus = machine.write("sys/devices/system/cpu", modalias=f"cpu:type:x86,ven{vendor}fam0019")
    for cpu in (0, 4):
        machine.write(cpus / f"cpu{cpu}/topology", physical_package_id=0)
    sensors, _ = listing(machine, env=as_this_machine(machine, FAKE_PERF="allow"))
    packages = {name for name in counted(sensors) if name.startswith("package")}
    assert packages == {f"package-0-die-{die}" for die in dies}


def test_perf_events_that_are_denied_name_the_setting(machine):
    perf_unit(machine)
    sensors, _ = listing(machine, env=as_this_machine(machine, FAKE_PERF="deny"))
    assert "perf_event_paranoid=0" in sensors["package-0"]["problem"]


def test_perf_events_that_never_count_are_no_sensors(machine):
    perf_unit(machine)
    assert listing(machine, env=as_this_machine(machine, FAKE_PERF="dead"))[0] == {}


def test_a_sleeping_card_is_not_woken(machine):
    device = trees.pci(machine, "0000:03:00.0", "amdgpu")
    trees.hwmon(machine, device, name="amdgpu", power1_average=9000000, freq1_input=800000000)
    machine.write(device / "power", runtime_status="suspended")
    sensors, series = listing(machine)
    assert "asleep" in sensors["amdgpu-03:00.0"]["problem"]
    assert series["amdgpu-03:00.0-clock"]["clock_hz"] == 0
    machine.add_rapl(10)
    assert total_watts(machine.measure(*SHORT)) == pytest.approx(10, rel=0.01)
