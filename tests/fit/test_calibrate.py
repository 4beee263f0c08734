"""`kerjoule calibrate`, on a fake GPU that draws known power and on PoCL."""

import configparser

import pytest
from conftest import BUILD, warnings_of


@pytest.fixture
def machine(machine):
    machine.env.update(
        OCL_ICD_VENDORS=str(BUILD / "tests/lib/libfake-opencl.so"),
        FAKE_OPENCL_DEVICES="type=cpu,name=Host;name=Built-in GPU,unified=1",
        FAKE_OPENCL_KERNEL_W="burn=20,nap=1",
    )
    return machine


def calibrate(machine, *options, **how):
    return machine.kerjoule("calibrate", "--sysroot", machine.sysroot, *options, **how)


def saved_files(machine):
    return list((machine.folder / "data/kerjoule/calibrations").glob("*.ini"))


def saved(machine):
    parser = configparser.ConfigParser(strict=False)
    parser.read(*saved_files(machine))
    return parser["response"]


def test_learns_a_sensors_window_and_later_reports_use_it(machine):
    machine.write("sys/class/hwmon/hwmon0", name="acme", power1_input="@{power 5 1e6 0.08}")
    output = calibrate(machine, "--duration", 6, "-o", "kept.kj").stdout
    assert float(saved(machine)["window_s"]) == pytest.approx(0.08, rel=0.2)
    assert float(saved(machine)["converter_hz"]) == 0
    (path,) = saved_files(machine)
    assert str(path) in output
    assert "learned from the run instead" not in warnings_of(machine.report("kept.kj"))
    path.write_text("[response]\nlag_s = soon\n")
    assert f"{path}, line 2" in warnings_of(machine.report("kept.kj"))


def test_a_shared_sensor_gets_the_watts_of_the_cpu(machine):
    (machine.sysroot / "proc/stat").unlink()  # the load of its own threads is real
    machine.add_rapl(5)
    assert "per unit of load" in calibrate(machine, "--duration", 4).stdout
    watts, spread = map(float, saved(machine)["host_load_w"].split())
    assert 0 <= watts < 1 + 5 * spread, "the fake package draws nothing for its CPU"
    assert not (machine.folder / "kerjoule.kj").exists()


def test_a_sensor_that_ignores_the_load_saves_nothing(machine):
    machine.add_rapl(5, part=0)
    assert "did not follow the load" in calibrate(machine, "--duration", 2, status=2).stderr
    assert not saved_files(machine)


def test_without_a_sensor_it_says_so(machine):
    assert "no sensor measures" in calibrate(machine, "--duration", 2, status=2).stderr


def test_an_unknown_device_lists_those_there_are(machine):
    errors = calibrate(machine, "--device", "Mali", status=2).stderr
    assert "0 (Host), 1 (Built-in GPU)" in errors


@pytest.mark.parametrize("words", [["--duration", "0"], ["./app"]])
def test_mistakes_are_refused(machine, words):
    calibrate(machine, *words, status=2)


def test_the_load_runs_on_pocl(machine):
    del machine.env["OCL_ICD_VENDORS"]
    machine.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # PoCL's compiler leaks
    machine.add_rapl(5)
    calibrate(machine, "--duration", 2, "-o", "kept.kj", status=2)
    launches = {row["name"]: row["launches"] for row in machine.report("kept.kj")["kernels"]}
    assert launches["burn"] > 10
    assert launches["nap"] > 10
