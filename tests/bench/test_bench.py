"""`kerjoule bench` on the fake CUDA and OpenCL drivers, whose kernels draw known power."""

import json
import os
import signal
import subprocess
import time

import pytest
from conftest import by_name, warnings_of, watts
from fake_cuda import HOOKED_PROGRAM, PROGRAM, WITH_CUPTI, add_card
from slow_sensor import renewed_every

QUICK = ["--time-limit", "0.6"]


@pytest.fixture
def card(machine):
    return add_card(machine)


def command(machine, steps, options):
    return ["bench", "--sysroot", machine.sysroot, *options, "--", *HOOKED_PROGRAM, *steps.split()]


def bench(machine, steps, *options, **env):
    """The report, once the program is shown to give what it gives in a plain run."""
    steps += " result"
    done = machine.kerjoule(*command(machine, steps, options), env={**WITH_CUPTI, **env})
    plain = subprocess.check_output([PROGRAM, *steps.split()], text=True)
    assert done.stdout == plain
    assert "status 0" in plain
    return machine.report()


def replayed(report):
    return [row["name"] for row in report["replays"]]


@pytest.mark.usefixtures("card")
def test_kernels_of_a_fixed_loop_are_measured(machine):
    report = bench(machine, "launch=hot,cool,scale:60")
    kernels, replays = by_name(report["kernels"]), by_name(report["replays"])
    for name, power_w in {"hot": 300, "void cool<float>(float*)": 160, "scale": 250}.items():
        assert kernels[name]["launches"] == 60
        assert watts(kernels[name]) == pytest.approx(power_w, rel=0.1)
        assert replays[name]["power_w"] == pytest.approx(power_w, rel=0.03)
    assert set(kernels) == {*replays, "copy by kerjoule bench"}
    assert replays["scale"]["rewind_share"] > 0.05
    assert replays["hot"]["rewind_share"] == 0
    assert report["total"]["outside_j"] >= 0
    assert "replay" not in warnings_of(report)


@pytest.mark.usefixtures("card")
def test_the_recording_gives_the_same_report_again(machine):
    options = ["--format", "json", *QUICK]
    done = machine.kerjoule(*command(machine, "launch=hot", options), env=WITH_CUPTI)
    assert json.loads(done.stderr) == machine.report()
    assert replayed(machine.report()) == ["hot"]
    assert "warm caches" in machine.kerjoule("report").stdout


@pytest.mark.usefixtures("card")
@pytest.mark.parametrize("device_bytes", [1 << 30, 900_000], ids=["roomy", "full"])
def test_all_memory_is_put_back(machine, device_bytes):
    steps = "launch=scatter,scale_managed,append:3"
    report = bench(machine, steps, *QUICK, FAKE_CUDA_BYTES=str(device_bytes))
    assert replayed(report) == ["scatter", "scale_managed", "append"]


@pytest.mark.usefixtures("card")
@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ("launch=nccl", "communicates with another GPU"),
        ("launch=scale_exported", "communicates with another GPU"),
        ("launch=scale_pinned:9", "memory that the host shares"),
        ("launch=read_ordinary", "ordinary host memory"),
        ("launch=print", "it can print"),
        ("capture=1 launch=hot capture=0", "graph was being captured"),
        ("graph=5", "only inside a graph"),
    ],
)
def test_unsafe_kernels_are_skipped_with_the_reason(machine, steps, reason):
    report = bench(machine, steps)
    assert replayed(report) == []
    assert reason in warnings_of(report)


@pytest.mark.usefixtures("card")
def test_a_kernel_that_writes_elsewhere_each_time_is_dropped(machine):
    report = bench(machine, "launch=wander")
    assert replayed(report) == []
    assert "other places each time" in warnings_of(report)


@pytest.mark.usefixtures("card")
def test_other_threads_wait_for_a_replay(machine):
    report = bench(machine, "threads=hot", *QUICK)
    assert by_name(report["kernels"])["hot"]["launches"] == 800
    assert report["replays"][0]["power_w"] == pytest.approx(300, rel=0.05)


@pytest.mark.usefixtures("card")
def test_patterns_match_symbols_and_names(machine):
    patterns = ["-k", "^_Z4cool", "-k", "ho.$|nothing", "-k", "absent"]
    report = bench(machine, "launch=hot,cool,scale", *patterns, *QUICK)
    assert replayed(report) == ["hot", "void cool<float>(float*)"]
    assert "No kernel matches --kernel 'absent'" in warnings_of(report)
    report = bench(machine, "launch=hot,cool", "-k", "cool<float>(float*)", *QUICK)
    assert replayed(report) == ["void cool<float>(float*)"]


@pytest.mark.usefixtures("card")
def test_the_heaviest_kernels_are_chosen(machine):
    steps = "launch=scale launch=short,cool,hot,hot,hot,hot:400"
    assert replayed(bench(machine, steps, "--top", "1", *QUICK)) == ["hot"]


@pytest.mark.usefixtures("card")
def test_a_long_time_limit_reaches_every_size(machine):
    sizes = " ".join(f"blocks={blocks} launch=hot:50" for blocks in (1, 16, 256, 4096))
    report = bench(machine, f"{sizes} sleep=500 " * 3, "--time-limit", "60", "--precision", "10")
    assert sorted(row["size"] for row in report["replays"]) == [32, 512, 8192, 131072]


@pytest.mark.usefixtures("card")
def test_power_per_compute_unit(machine):
    """The kernel draws 100 W, and another 100 W over the 16 units."""
    report = bench(machine, "launch=hot", "--compute-units")
    assert [row["units"] for row in report["replays"]] == [4, 8, 12, 16]
    [sweep] = report["compute_units"]
    assert sweep["unit_w"] == pytest.approx(6.25, rel=0.1)
    assert sweep["fixed_w"] == pytest.approx(100, rel=0.1)
    assert 0 < sweep["scaling"] < 2
    assert "including the memory" in " ".join(machine.kerjoule("report").stdout.split())


@pytest.mark.usefixtures("card")
def test_compare_says_that_bench_paused_the_program(machine):
    bench(machine, "launch=hot:9", *QUICK)
    warnings = machine.kerjoule("compare", "kerjoule.kj", "kerjoule.kj").stdout
    assert "paused the program" in warnings
    assert "failed" not in warnings


def test_a_slow_sensor_that_states_no_period_gets_long_bursts(machine, card):
    with renewed_every(0.3, machine, machine.sysroot / card / "hwmon/hwmon0/energy1_input"):
        [row] = bench(machine, "sleep=700 launch=hot", "--time-limit", "8")["replays"]
    assert row["power_w"] == pytest.approx(300, rel=0.08)
    assert row["power_high_w"] - row["power_low_w"] < 100


@pytest.mark.usefixtures("card")
def test_the_shortest_replays_still_have_intervals(machine):
    report = bench(machine, "launch=hot", "--compute-units", "--time-limit", "0.01")
    assert all(row["power_low_w"] <= row["power_w"] for row in report["replays"])
    assert report["compute_units"][0]["unit_w"] is not None


def test_without_a_sensor_nothing_is_replayed(machine):
    report = bench(machine, "launch=scale:3")
    assert "no sensor measures its device" in warnings_of(report)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--kernel", "("], "not a regular expression"),
        (["--top", "0"], "--top takes"),
        (["--precision", "0"], "--precision"),
        (["--time-limit", "-1"], "--time-limit"),
        (["--clock", "400,fast"], "--clock takes"),
        (["--clock", "400"], "no GPU under i915, xe or devfreq"),
    ],
)
def test_mistakes_are_named_before_the_program_runs(machine, options, complaint):
    done = machine.kerjoule(*command(machine, "result", options), status=2)
    assert complaint in done.stderr
    assert done.stdout == ""


def add_drm(machine, device, folder, **files):
    machine.write(f"{device}/drm/card0")
    (machine.sysroot / device / "drm/card0/device").symlink_to("../..")
    (machine.write("sys/class/drm") / "card0").symlink_to(machine.sysroot / device / "drm/card0")
    return machine.write(f"{device}/{folder}", **files)


def add_i915(machine, device):
    levels = {"RPn": 200, "RP0": 450, "min": 250, "max": 400, "boost": 350}
    files = {f"gt_{name}_freq_mhz": level for name, level in levels.items()}
    return add_drm(machine, device, "drm/card0", **files)


def add_xe(machine, device):
    files = {"rpn_freq": 200, "rp0_freq": 450, "min_freq": 250, "max_freq": 400}
    return add_drm(machine, device, "tile0/gt0/freq0", **files)


def add_devfreq(machine, device):
    files = {"min_freq": 200000000, "max_freq": 450000000}
    levels = "450000000 400000000 300000000 200000000"
    folder = machine.write("sys/class/devfreq/1180.gpu", available_frequencies=levels, **files)
    (folder / "device").symlink_to(machine.sysroot / device)
    return folder


def settings(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("add_driver", [add_i915, add_xe, add_devfreq])
def test_each_clock_is_tried_and_the_settings_are_restored(machine, card, add_driver):
    folder = add_driver(machine, card)
    before = settings(folder)
    report = bench(machine, "launch=hot", "--clock", "all", "--time-limit", "0.4")
    assert [row["held_clock_hz"] for row in report["replays"]] == [2e8, 3e8, 4e8, 4.5e8]
    least = min(report["replays"], key=lambda row: row["energy_j"])
    assert [row for row in report["replays"] if row["least_energy"]] == [least]
    assert "uses the least energy" in machine.kerjoule("report").stdout
    assert settings(folder) == before
    done = machine.kerjoule(*command(machine, "result", ["--clock", "900"]), status=2)
    assert "no clock of 900 MHz; it has 200 300 400 450" in done.stderr


def start_holding(machine, folder):
    options = ["--clock", "300", "--precision", "1e-9", "--time-limit", "100"]
    process = machine.start(*command(machine, "launch=scale result", options), env=WITH_CUPTI)
    deadline = time.monotonic() + 60
    while {settings(folder)[f"gt_{name}_freq_mhz"] for name in ("min", "max", "boost")} != {
        "300\n"
    }:
        assert time.monotonic() < deadline
        assert process.poll() is None
        time.sleep(0.01)
    return process


def test_the_clock_is_restored_after_a_signal(machine, card):
    folder = add_i915(machine, card)
    before = settings(folder)
    process = start_holding(machine, folder)
    process.terminate()
    process.communicate(timeout=60)
    assert process.returncode == -signal.SIGTERM
    assert settings(folder) == before


def test_after_a_kill_the_program_goes_on_and_the_next_run_restores_the_clock(machine, card):
    folder = add_i915(machine, card)
    before = settings(folder)
    process = start_holding(machine, folder)
    os.kill(process.pid, signal.SIGKILL)
    output, _ = process.communicate(timeout=60)
    assert output == subprocess.check_output([PROGRAM, "launch=scale", "result"], text=True)
    assert settings(folder) != before
    assert "restored the clock" in machine.run("true").stderr
    assert settings(folder) == before


def test_for_nvidia_the_command_is_only_printed(machine):
    machine.write("sys/module/nvidia")
    done = machine.kerjoule(*command(machine, "result", ["--clock", "1200"]), status=2)
    assert "nvidia-smi --lock-gpu-clocks=1200,1200" in done.stderr
