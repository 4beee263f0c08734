"""Whatever happens to the recorder, the program is not harmed and the recording opens.

For a longer search, set KERJOULE_KILLS to the number of kills of each sort.
"""

import contextlib
import os
import random
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import BUILD, Machine, warnings_of, watts

KILLS = int(os.environ.get("KERJOULE_KILLS", "4"))
# A loaded machine may hold up any thread, so only the longer search is strict.
MAY_BE_LOST_S = 1 if "KERJOULE_KILLS" in os.environ else 2
PROGRAM = [BUILD / "tests/bin/opencl-replayed", *["in-place"] * 12]
PROGRAM_S = 2.5
OPTIONS = {"run": [], "bench": ["--kernel", ".", "--time-limit", "1"]}


def equip(folder, kernel_us=5000):
    machine = Machine(folder)
    machine.add_rapl(10)
    machine.env.update(
        OCL_ICD_VENDORS=str(BUILD / "tests/lib/libfake-opencl.so"),
        FAKE_OPENCL_DEVICES="unified=1",
        FAKE_OPENCL_KERNEL_US=f"add_one={kernel_us}",
        FAKE_OPENCL_KERNEL_W="add_one=20",
    )
    machine.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    return machine


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    machine = equip(tmp_path_factory.mktemp("plain"), kernel_us=0)
    return subprocess.check_output(PROGRAM, env=machine.env, text=True)


def start(machine, command, program=PROGRAM, **how):
    """Returns the recorder and the program's id, once the program has started."""
    announced = ["sh", "-c", 'echo $$; exec "$@"', "sh", *program]
    words = [command, "--sysroot", machine.sysroot, *OPTIONS[command], "--", *announced]
    recorder = machine.start(*words, **how)
    return recorder, int(os.read(recorder.stdout.fileno(), 100))


def finish(recorder, program):
    try:
        return recorder.communicate(timeout=120)
    except subprocess.TimeoutExpired:
        os.kill(program, signal.SIGKILL)
        recorder.kill()
        raise


def kill_at(machine, command, victim, moment_s, results):
    recorder, program = start(machine, command)
    time.sleep(moment_s)
    with contextlib.suppress(ProcessLookupError):
        os.kill(recorder.pid if victim == "recorder" else program, signal.SIGKILL)
    output, _ = finish(recorder, program)
    assert recorder.returncode in (0, -signal.SIGKILL)
    assert output == results or victim == "program"
    report = machine.report()
    if not report["run"]["partial"]:
        assert output == results and report["run"]["exit_status"] == 0
        return
    assert "This result is partial" in warnings_of(report)
    kept_s = min(moment_s, PROGRAM_S) - MAY_BE_LOST_S
    if kept_s > 0.2:
        late = machine.report("--skip", kept_s - 0.1)
        assert late["kernels"] or command == "bench"
        assert late["sensors"][0]["energy_j"] or command == "bench"


@pytest.mark.parametrize("victim", ["recorder", "program"])
@pytest.mark.parametrize("command", OPTIONS)
def test_a_kill_at_any_moment(tmp_path, results, command, victim):
    def attempt(number):
        moment_s = random.Random(f"{command} {victim} {number}").uniform(0, 1.7) ** 2
        kill_at(equip(tmp_path / str(number)), command, victim, moment_s, results)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(attempt, range(KILLS)))


@pytest.mark.parametrize("command", OPTIONS)
def test_a_recorder_that_is_stopped_for_a_while(tmp_path, results, command):
    machine = equip(tmp_path)
    recorder, program = start(machine, command)
    time.sleep(0.4)
    recorder.send_signal(signal.SIGSTOP)
    time.sleep(1.5)
    recorder.send_signal(signal.SIGCONT)
    assert (finish(recorder, program)[0], recorder.returncode) == (results, 0)
    report = machine.report()
    (kernel,) = (row for row in report["kernels"] if row["name"] == "add_one")
    assert kernel["launches"] == 480
    assert 10 <= watts(report["total"]) <= 31


def test_a_recorder_that_stays_stopped_does_not_hold_the_program(tmp_path):
    machine = equip(tmp_path, kernel_us=0)
    flood = [PROGRAM[0], *["threads"] * 30]
    expected = subprocess.check_output(flood, env=machine.env, text=True)
    recorder, program = start(machine, "run", flood)
    recorder.send_signal(signal.SIGSTOP)
    reader = ["timeout", "100", "head", "-c", str(len(expected))]
    output = subprocess.run(reader, stdin=recorder.stdout, capture_output=True, text=True).stdout
    recorder.send_signal(signal.SIGCONT)
    finish(recorder, program)
    assert (output, recorder.returncode) == (expected, 0)
    report = machine.report()
    whole = any(row["launches"] == 48_000 for row in report["kernels"])
    assert whole or "records may be missing" in warnings_of(report)


@pytest.mark.parametrize("command, room", [("run", 2000), ("run", 5000), ("bench", 3000)])
def test_a_disk_that_fills(tmp_path, results, command, room):
    machine = equip(tmp_path)
    recorder, program = start(machine, command)
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (room, room))
    output, errors = finish(recorder, program)
    assert (output, recorder.returncode) == (results, 0)
    assert "kerjoule.kj is cut short" in errors
    assert "This result is partial" in warnings_of(machine.report())
