"""What can happen around `kerjoule run` while the program runs."""

import signal
import sys

import pytest
from conftest import KERJOULE, Machine, watts


def start_waiting(machine, sysroot, *program):
    """Returns once the program has printed a line. By default it then waits for one."""
    program = program or ("sh", "-c", "echo; read line")
    options = ["--sysroot", sysroot, "--format", "json"]
    run = machine.start("run", *options, "--", *program, stdin=-1, preexec_fn=take_interrupts)
    run.stdout.readline()
    return run


def take_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def rescued(machine):
    (path,) = machine.folder.glob("kerjoule.*.kj")
    return path.name


def test_two_runs_in_one_folder_each_report_and_keep_their_own(machine):
    other = Machine(machine.folder / "other")
    machine.add_rapl(idle_w=10)
    other.add_rapl(idle_w=70, name="dram", zone="intel-rapl:1")
    first = start_waiting(machine, machine.sysroot)
    for _ in range(2):
        machine.kerjoule("run", "--sysroot", other.sysroot, "--", "sleep", 0.3)
    _, err = first.communicate("\n", timeout=60)
    assert rescued(machine) in err and "package-0" in err and "dram" not in err
    assert watts(machine.report(rescued(machine))["total"]) == pytest.approx(10, rel=0.05)
    assert watts(machine.report()["total"]) == pytest.approx(70, rel=0.05)


def test_a_recording_that_the_program_deletes_is_saved_again(machine):
    machine.add_rapl(idle_w=10)
    (machine.folder / "out").mkdir()
    done = machine.run("sh", "-c", "rm -r out; sleep 0.3", options=["-o", "out/app.kj"])
    assert rescued(machine) in done.stderr and "10.0 W" in done.stderr
    assert not machine.report(rescued(machine))["run"]["partial"]


def test_a_program_that_ends_itself_on_an_interrupt_gives_a_partial_result(machine):
    script = "import time\ntry: print(flush=True); time.sleep(60)\nexcept BaseException: exit(130)"
    run = start_waiting(machine, machine.sysroot, sys.executable, "-c", script)
    run.send_signal(signal.SIGINT)
    run.communicate(timeout=60)
    assert run.returncode == 130
    ending = machine.report()["run"]
    assert ending["partial"] and ending["exit_status"] == 130


def test_an_agent_counts_unless_it_reads_the_same_sensors(machine):
    other = Machine(machine.folder / "other")
    for one in (machine, other):
        one.add_rapl(idle_w=10)
    for sysroot, total_w in ((machine.sysroot, 10), (other.sysroot, 20)):
        remote = f"{KERJOULE} agent --sysroot {sysroot}"
        report = machine.measure("sleep", 0.5, options=["--remote", remote])
        assert watts(report["total"]) == pytest.approx(total_w, rel=0.1)
