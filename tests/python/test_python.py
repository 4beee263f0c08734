"""The Python package, in programs of their own."""

import json
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import BUILD, SANITIZED, by_name, warnings_of, watts
from fake_cuda import add_card
from pytest import approx
from slow_sensor import renewed_every

pytestmark = pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")

PRELUDE = f"""
import ctypes, dataclasses, json, os, sys, time, kerjoule
add = ctypes.CDLL({str(BUILD / "tests/lib/libfake_draw.so")!r}).draw
add.argtypes = [ctypes.c_double]
def draw(seconds=0.01, watts=200):
    add(watts); time.sleep(seconds); add(-watts)
def show(measurement):
    print(json.dumps(dataclasses.asdict(measurement)))
"""


def program(machine, text):
    machine.env["KERJOULE_PREFIX"] = str(BUILD)
    machine.env["PYTHONPATH"] = str(Path(__file__).parents[2] / "python")
    (machine.folder / "app.py").write_text(PRELUDE + textwrap.dedent(text))
    return sys.executable, "-B", "app.py"


def run(machine, text):
    command = program(machine, text)
    options = {"cwd": machine.folder, "env": machine.env, "timeout": 300}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def test_context_manager_decorator_and_workers(machine):
    machine.add_rapl(10)
    text = """
        import multiprocessing
        @kerjoule.region("naïve", items=2)
        def double(x):
            "Doubles."
            kerjoule.work(flops=5)
            return 2 * x
        if __name__ == "__main__":
            assert double.__doc__ == "Doubles."
            for method in "fork", "spawn":
                worker = multiprocessing.get_context(method).Process(target=double, args=(1,))
                worker.start(); worker.join()
            try:
                with kerjoule.region("fails"):
                    1 / 0
            except ZeroDivisionError:
                with kerjoule.region("hot"):
                    draw(1)
    """
    report = machine.measure(*program(machine, text))
    rows = by_name(report["regions"])
    assert (rows["naïve"]["work"]["items"], rows["naïve"]["work"]["flops"]) == (4, 10)
    assert rows["fails"]["time_s"] < rows["hot"]["time_s"]
    assert watts(rows["hot"]) == approx(210, rel=0.05)
    assert "killed" not in warnings_of(report)


def test_idle_cards_are_not_billed(machine):
    add_card(machine, 0, idle_w=50, part=0)
    add_card(machine, 1, idle_w=100, part=1)
    done = run(machine, 'show(kerjoule.measure(lambda: draw(0.2), sysroot="root", recording="m"))')
    result = json.loads(done.stdout)
    assert result["power_w"] == approx(300, rel=0.03)
    assert result["idle_w"] == approx(100, rel=0.03)
    [idle] = [sensor for sensor in result["sensors"] if not sensor["counted"]]
    assert f"{idle['name']}, which is left out" in done.stderr
    assert watts(machine.report("m")["regions"][0]) == approx(300, rel=0.03)


def test_a_sensor_too_slow_for_the_rests_gives_no_figure(machine):
    machine.env["LD_LIBRARY_PATH"] = str(BUILD / "tests/lib/fake-nvml")
    result = json.loads(
        run(machine, 'show(kerjoule.measure(draw, sensors="nvidia*", limit_s=1))').stdout
    )
    sensors = by_name(result["sensors"])
    assert result["power_w"] == approx(100, rel=0.01)
    assert sensors["nvidia0"]["counted"] and sensors["nvidia0-counter"]["energy_j"] is None


def test_a_slow_sensor_that_states_no_period_is_waited_for(machine):
    folder = machine.write("sys/class/hwmon/hwmon0", name="x", power1_input="@{power 10 1e6 0.3}")
    with renewed_every(0.3, machine, folder / "power1_input"):
        done = run(machine, 'show(kerjoule.measure(draw, sysroot="root", limit_s=1))')
    result = json.loads(done.stdout)
    assert result["idle_w"] == approx(10, rel=0.02)
    assert result["power_w"] == approx(210, rel=0.08)


def test_a_sensor_that_never_changes_gets_a_warning(machine):
    machine.write("sys/class/hwmon/hwmon0", name="x", power1_input=5000000)
    assert "hardly changed" in run(machine, 'kerjoule.measure(draw, sysroot="root")').stderr


def test_the_files_of_ranks_make_one_report(machine):
    machine.add_rapl(10)
    for rank in "01":
        machine.run("true", env={"PMI_RANK": rank, "PMI_SIZE": "2"})
    text = 'print(len(kerjoule.report("kerjoule.0.kj", "kerjoule.1.kj")["cluster"]["ranks"]))'
    assert run(machine, text).stdout == "2\n"


def test_measure_waits_for_pytorch_by_default(machine):
    machine.add_rapl(10)
    text = """
        from types import SimpleNamespace
        queued, waited_on = [], set()
        def synchronize(device):
            waited_on.add(device)
            draw(0.002 * len(queued)); queued.clear()
        sys.modules["torch"] = SimpleNamespace(cuda=SimpleNamespace(
            is_initialized=lambda: True, device_count=lambda: 3, current_device=lambda: 0,
            memory_reserved=lambda device: device == 2, synchronize=synchronize))
        show(kerjoule.measure(lambda: queued.append(1), sysroot="root", items=4))
        assert waited_on == {0, 2}
    """
    result = json.loads(run(machine, text).stdout)
    assert result["time_s"] >= 0.002
    assert result["power_w"] == approx(210, rel=0.05)
    assert result["j_per_item"] == approx(result["energy_j"] / 4)
    assert result["gflops_per_w"] is None


def test_opencl_kernels_belong_to_the_function_that_launched_them(machine):
    machine.add_rapl(10)
    text = """
        import pyopencl as cl
        context = cl.Context(cl.get_platforms()[0].get_devices())
        queue = cl.CommandQueue(context)
        source = "kernel void spin(global int *x) { for (int i = 0; i < 99999; i++) *x ^= *x * i; }"
        spin, cell = cl.Program(context, source).build().spin, cl.Buffer(context, 0, 4)
        launch = lambda: spin(queue, (1,), None, cell)
        show(kerjoule.measure(launch, wait=queue, name="launch", sysroot="root", limit_s=1))
    """
    result = json.loads(machine.run(*program(machine, text)).stdout)
    [row] = machine.report()["regions"]
    assert row["launched"]["launches"] == result["calls"]
    assert row["launched"]["time_s"] <= result["calls"] * result["time_s"] * 1.01


def test_a_window_and_its_recording_as_data_frames(machine):
    machine.add_rapl(10)
    text = """
        import pandas
        with kerjoule.Meter("package-*", sysroot="root", recording="-w.kj") as meter:
            meter.start("window")
            with kerjoule.region("inner", flops=1e9):
                draw(0.5)
            show(meter.stop())
        frame = pandas.DataFrame(kerjoule.report("-w.kj", skip=0, flops={"a": 1})["regions"])
        assert sorted(frame.name) == ["inner", "window"] and frame.energy_j.min() > 100
        assert kerjoule.compare("-w.kj", "-w.kj", fail_above=5)["regressed"] is False
    """
    result = json.loads(run(machine, text).stdout)
    assert result["power_w"] == approx(210, rel=0.03)
    assert result["energy_low_j"] < result["energy_j"] < result["energy_high_j"]


def test_errors_are_exceptions(machine):
    machine.add_rapl(10)
    text = """
        import pytest, signal
        with pytest.raises(kerjoule.Error, match="no sensor of energy is named 'gpu'"):
            kerjoule.Meter("gpu", sysroot="root")
        with pytest.raises(kerjoule.Error, match="cannot open missing.kj"):
            kerjoule.report("missing.kj")
        with pytest.raises(TypeError, match="needs a name"):
            kerjoule.region(draw)
        with pytest.raises(TypeError, match="generator"):
            kerjoule.region("lazy")(lambda: (yield))
        with kerjoule.Meter(sysroot="root") as meter:
            with pytest.raises(ZeroDivisionError):
                meter.measure(lambda: 1 / 0)
            with pytest.raises(kerjoule.Error, match="measuring already"):
                meter.measure(meter.start)
            with pytest.raises(kerjoule.Error, match="while it measures"):
                meter.measure(meter.close)
            with pytest.raises(kerjoule.Error, match="not negative"):
                meter.measure(draw, precision=-1)
            with pytest.raises(kerjoule.Error, match="not started"):
                meter.stop()
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.35)
                meter.measure(draw)
            if not os.fork():
                try:
                    meter.start()
                except kerjoule.Error:
                    meter.close()
                    os._exit(0)
                os._exit(1)
            assert os.wait()[1] == 0
            with pytest.warns(UserWarning, match="wider than asked"):
                meter.measure(draw, precision=1e-6, limit_s=0.1)
        with pytest.raises(kerjoule.Error, match="closed"):
            meter.start()
    """
    run(machine, text)


def test_a_stuck_counter_is_no_zero(machine):
    (machine.add_rapl(10) / "energy_uj").write_text("5\n")
    text = """
        import pytest
        with pytest.raises(kerjoule.Error, match="package-0 is left out"):
            kerjoule.measure(draw, sysroot="root")
    """
    run(machine, text)


def test_an_installed_package_finds_its_library_and_command(machine):
    prefix = machine.folder / "environment"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    command = program(machine, 'print(kerjoule.report()["version"])')
    packages = shutil.copytree(machine.env["PYTHONPATH"], prefix / "lib/python3/site-packages")
    machine.env |= {"PYTHONPATH": str(packages), "KERJOULE_PREFIX": ""}
    machine.run("true")
    assert subprocess.check_output(command, cwd=machine.folder, env=machine.env) == b"1\n"
