"""`kerjoule run`, as the program and its user see it."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from conftest import BUILD, LOAD, Machine, by_name, warnings_of, watts

KERNELS = ["light:15:20", "heavy:55:20"]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def launches_printed(text):
    return {line.split()[0]: int(line.split()[1]) for line in text.splitlines()}


def start(machine, *program, **how):
    return machine.start("run", "--sysroot", machine.sysroot, "--", *program, **how)


def wait_for_launches(machine, count):
    """Returns once the unfinished recording holds so many launches."""
    for _ in range(600):
        time.sleep(0.1)
        path = machine.folder / "kerjoule.kj"
        if path.exists() and path.stat().st_size > 100:
            if sum(row["launches"] for row in machine.report()["kernels"]) >= count:
                return
    pytest.fail("the launches never reached the recording")


def test_two_kernels_of_known_power(machine):
    machine.add_rapl(idle_w=10)
    done = machine.run(LOAD, 4, *KERNELS)
    report = machine.report()
    kernels = by_name(report["kernels"])
    assert {name: row["launches"] for name, row in kernels.items()} == launches_printed(done.stdout)
    assert watts(kernels["light"]) == pytest.approx(25, rel=0.05)
    assert watts(kernels["heavy"]) == pytest.approx(65, rel=0.05)
    spent = sum(row["energy_j"] for row in kernels.values()) + report["total"]["outside_j"]
    assert spent == pytest.approx(report["total"]["energy_j"])
    assert "heavy" in done.stderr and "no kernel running" in done.stderr
    assert max(map(len, done.stderr.splitlines())) <= 100


def test_without_a_sensor_times_are_reported_and_energy_is_unknown(machine):
    report = machine.measure(LOAD, 0.2, *KERNELS)
    assert report["total"]["energy_j"] is None
    assert all(row["time_s"] > 0 and row["energy_j"] is None for row in report["kernels"])
    assert len(report["kernels"]) == 2
    assert "kerjoule sensors" in warnings_of(report)


def test_streams_and_status_are_the_programs(machine):
    process = start(machine, "sh", "-c", "cat; echo oops >&2; exit 7", stdin=subprocess.PIPE)
    out, err = process.communicate("hello")
    assert (process.returncode, out) == (7, "hello")
    assert err.startswith("oops\n")
    assert machine.report()["run"]["exit_status"] == 7
    assert "neither the OpenCL nor the CUDA hook started" in warnings_of(machine.report())


def test_the_program_inherits_no_handle_and_no_signal_setting_of_ours(machine):
    machine.add_rapl(idle_w=10)
    probe = ["sh", "-c", "grep -E 'SigBlk|SigIgn' /proc/self/status; ls /proc/self/fd"]

    def settings(done):
        _, blocked, _, ignored, *handles = done.stdout.split()
        standard = 2**31 - 1  # the C library keeps the next two signals for its threads
        return blocked, int(ignored, 16) & standard, handles

    def like_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    plain = subprocess.run(probe, capture_output=True, text=True, preexec_fn=like_nohup)
    assert settings(machine.run(*probe, preexec_fn=like_nohup)) == settings(plain)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interruption_gives_a_partial_result_and_the_signal(machine, number):
    machine.add_rapl(idle_w=10)
    process = start(machine, LOAD, 100, *KERNELS, preexec_fn=lambda: signal.signal(number, 0))
    wait_for_launches(machine, 10)
    process.send_signal(number)
    _, err = process.communicate(timeout=60)
    assert process.returncode == -number
    assert "(partial)" in err and "heavy" in err
    assert machine.report()["run"]["signal"] == number


def test_a_terminal_interrupt_reaches_the_program_once(machine):
    script = "trap 'echo caught' INT; echo ready; sleep 30 & wait; sleep 0.5; kill $!"
    master, slave = pty.openpty()

    def take_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.close(os.open(os.ttyname(slave), os.O_RDWR))

    process = start(machine, "sh", "-c", script, start_new_session=True, preexec_fn=take_terminal)
    assert process.stdout.readline() == "ready\n"
    time.sleep(0.3)
    os.write(master, b"\x03")
    assert process.communicate(timeout=60)[0] == "caught\n"
    assert process.returncode == 0


def test_the_program_outlives_a_killed_recorder(machine):
    machine.add_rapl(idle_w=10)
    process = start(machine, LOAD, 4, *KERNELS)
    wait_for_launches(machine, 10)
    process.kill()
    assert launches_printed(process.communicate(timeout=60)[0]).keys() == {"light", "heavy"}
    report = machine.report()
    assert report["run"]["partial"] and "stops before the program's end" in warnings_of(report)
    assert report["total"]["energy_j"] > 0


def test_a_killed_program_loses_less_than_a_second(machine):
    machine.add_rapl(idle_w=10)
    process = start(machine, "sh", "-c", f"echo $$; exec '{LOAD}' 100 steady:20:20")
    program = int(process.stdout.readline())
    wait_for_launches(machine, 50)
    os.kill(program, signal.SIGKILL)
    process.communicate(timeout=60)
    assert process.returncode == -signal.SIGKILL
    last_second = machine.report("--skip", machine.report()["total"]["duration_s"] - 1)
    assert last_second["kernels"][0]["launches"] > 0


def test_a_full_disk_does_not_harm_the_program(machine):
    machine.add_rapl(idle_w=10)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600, resource.RLIM_INFINITY))

    del machine.env["FAKE_METER"]
    done = machine.run("sh", "-c", "sleep 1; echo fine", preexec_fn=small_disk)
    assert done.stdout == "fine\n"
    assert "cut short" in done.stderr
    assert "damaged after byte" in warnings_of(machine.report())


def test_the_previous_recording_is_kept_and_a_typo_loses_neither(machine):
    machine.run("sh", "-c", "exit 0")
    machine.run("true")
    done = machine.run("no-such-program", status=2)
    assert "no-such-program" in done.stderr and "PATH" in done.stderr
    assert machine.report()["run"]["facts"]["command"] == "true"
    assert machine.report("kerjoule.kj.old")["run"]["facts"]["command"] == "sh -c 'exit 0'"


def test_a_recording_holds_no_environment(machine):
    machine.run(LOAD, 0.1, *KERNELS, env={"TOKEN": "very-secret"})
    assert b"very-secret" not in (machine.folder / "kerjoule.kj").read_bytes()


@pytest.mark.parametrize(
    "options, words",
    [
        (["--skip", "soon"], "--skip needs a number"),
        (["--duration", "0"], "--duration"),
        (["--response", "nvidia-hoper"], "nvidia-hoper"),
        (["--format", "xml"], "xml"),
        (["--bogus"], "--bogus"),
        (["-o", "missing/out.kj"], "missing/out.kj"),
        (["--sensor", "nothing"], "nothing"),
    ],
)
def test_mistakes_are_named_before_the_program_runs(machine, options, words):
    done = machine.run("echo", "ran", options=options, status=2)
    assert words in done.stderr and not done.stdout


@as_root
def test_root_follows_no_planted_link(machine):
    victim = machine.folder / "victim"
    victim.write_text("precious")
    (machine.folder / "kerjoule.kj").symlink_to(victim)
    assert "link" in machine.run("true", status=2).stderr
    machine.run("true", options=["-o", "other.kj"])
    machine.kerjoule("report", "other.kj", "-o", "kerjoule.kj", status=2)
    assert victim.read_text() == "precious"


@as_root
def test_under_sudo_sensors_open_as_root_and_the_program_runs_as_the_user():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        machine = Machine(Path(folder))
        (machine.add_rapl(idle_w=10) / "energy_uj").chmod(0o400)
        machine.env["LD_PRELOAD"] = shutil.copy(BUILD / "tests/lib/liblive_files.so", folder)
        del machine.env["FAKE_METER"]
        sudo = {
            "SUDO_UID": "65534",
            "SUDO_GID": "65534",
            "ASAN_OPTIONS": "detect_leaks=0:" + machine.env["ASAN_OPTIONS"],
        }
        done = machine.run("sh", "-c", "id -u; id -G; sleep 0.5", env=sudo)
        assert done.stdout.split() == ["65534", "65534"]
        assert (machine.folder / "kerjoule.kj").stat().st_uid == 65534
        assert watts(machine.report()["total"]) == pytest.approx(10, rel=0.05)


def test_a_sensor_named_by_the_user_measures_the_kernels(machine):
    machine.write("sys/class/hwmon/hwmon0", name="amdgpu", power1_input="@{power 20 1e6 0}")
    report = machine.measure(LOAD, 3, "work:30:100", options=["--sensor", "amdgpu"])
    assert watts(report["kernels"][0]) == pytest.approx(50, rel=0.05)
