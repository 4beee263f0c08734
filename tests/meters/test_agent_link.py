"""`kerjoule agent` at the far end of --remote."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time

import pytest
from benches import SOURCE, check_kernels, fake_bus, listing, refusal, write_board
from conftest import BUILD, KERJOULE, LOAD, SANITIZED, Machine, by_name, warnings_of, watts
from test_i2c_chips import ltc2990_rail

HOST = socket.gethostname().split(".")[0][:32]
STEADY = "while echo 7 W; do sleep 0.02; done"


def agent(machine, *options, program=(KERJOULE, "agent")):
    return shlex.join(map(str, [*program, "--sysroot", machine.sysroot, *options]))


def start_run(machine, remote, script, **how):
    """Returns once the program has started."""
    options = ["--sysroot", machine.sysroot, "--remote", remote]
    run = machine.start("run", *options, "sh", "-c", f"echo; {script}", **how)
    run.stdout.readline()
    return run


@pytest.fixture
def far(machine):
    return Machine(machine.folder / "far")


def test_kernels_are_measured_through_an_agent_whose_clock_is_off_and_drifts(machine, far):
    far.add_rapl(50)
    with fake_bus(machine, "ltc2990@4e") as bus:
        preload = f"{BUILD}/tests/lib/libskewed_clock.so {bus.env['LD_PRELOAD']}"
        program = ["env", f"UMOCKDEV_DIR={bus.env['UMOCKDEV_DIR']}", f"LD_PRELOAD={preload}"]
        clock = [*program, sys.executable, "-c", "import time; print(time.monotonic())"]
        before_s = time.monotonic()
        assert float(subprocess.check_output(clock)) > before_s + 3
        board = write_board(machine, ltc2990_rail())
        remote = agent(far, "--board", board, program=[*program, KERJOULE, "agent"])
        report = check_kernels(machine, ["--remote", remote], 8, 150)
    assert set(by_name(report["sensors"])) == {f"{HOST}/i2c:kit", f"{HOST}/i2c:kit-main"}
    assert "gap" not in warnings_of(report)


def test_another_machines_package_is_counted_but_not_given_to_kernels_here(machine, far):
    far.add_rapl(50, part=0)
    far.add_rapl(20, "core", "intel-rapl:0:0", part=0)
    far.add_rapl(80, "psys", "intel-rapl:1", part=0)
    report = machine.measure(LOAD, 0.5, "hot:24:20", options=["--remote", agent(far)])
    assert watts(report["total"]) == pytest.approx(50, rel=0.05)
    assert by_name(report["kernels"])["hot"]["energy_j"] is None
    assert all(row["name"].startswith(f"{HOST}/") for row in report["sensors"])


def test_machines_of_one_name_keep_their_sensors_apart(machine, far):
    machine.add_rapl(10)
    far.add_rapl(50)
    far.add_rapl(20, "core", "intel-rapl:0:0")
    report = machine.measure("sleep", 0.5, options=["--remote", agent(far)] * 2)
    counted = [row["name"] for row in report["sensors"] if row["counted"]]
    assert counted == [counted[0], f"{HOST}/{counted[0]}", f"{HOST}.2/{counted[0]}"]
    assert watts(report["total"]) == pytest.approx(110, rel=0.05)


def test_a_login_banner_is_passed_over(machine):
    banner = "echo 'Welcome, KERJOULE user'; echo Last login >&2; printf KER; "
    found = listing(machine, "--remote", banner + agent(machine, "--meter", f"name=m {STEADY}"))
    assert found[f"{HOST}/meter:m"]["power_w"] == pytest.approx(7)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("no-such-ssh pi", "not found"),
        ("echo 'Permission denied (publickey).' >&2; exit 255", "Permission denied (publickey)."),
        ("printf 'Password: '; read reply && touch answered", 'it asks "Password: "'),
        ("read reply </dev/tty", "/dev/tty"),
        ("echo This account is not available.", "This account is not available."),
        (f"{KERJOULE} agent --board none.ini", "cannot read the board file none.ini"),
        (r"printf 'KERJOULE\002\0\0\0'; cat", "needs a newer kerjoule"),
        (f"{KERJOULE} agent --remote x", "cannot pass on"),
    ],
    ids=["missing", "denied", "prompt", "terminal", "banner", "board", "version", "chain"],
)
def test_a_command_that_starts_no_agent_is_quoted(machine, command, cause):
    assert cause in refusal(machine, "--remote", command)
    assert not (machine.folder / "answered").exists()


@pytest.mark.parametrize("fate", ["KILL", "STOP"])
def test_a_lost_or_stalled_link_is_a_gap(machine, fate):
    remote = f"echo $$ >pid; exec {agent(machine, '--meter', STEADY)}"
    script = f"sleep 1; kill -{fate} $(cat pid); sleep 2"
    report = machine.measure("sh", "-c", script, options=["--remote", remote])
    assert watts(report["total"]) == pytest.approx(7)
    assert {"KILL": "its command ended", "STOP": "its link stalled"}[fate] in warnings_of(report)
    assert 0.5 < report["total"]["duration_s"] < 2.5
    with pytest.raises(ProcessLookupError):
        os.kill(int((machine.folder / "pid").read_text()), 0)


def test_a_stall_that_passes_loses_nothing(machine):
    remote = f"{agent(machine, '--meter', STEADY)} | sh -c 'echo $$ >pid; exec cat'"
    script = "kill -STOP $(cat pid); sleep 2.5; kill -CONT $(cat pid)"
    report = machine.measure("sh", "-c", script, options=["--remote", remote])
    assert report["total"]["energy_j"] > 7 * 2.5
    assert "unknown" not in warnings_of(report)


def test_ctrl_c_leaves_the_link_up_for_the_last_readings(machine):
    remote = agent(machine, "--meter", STEADY)
    run = start_run(machine, remote, "sleep 0.5; echo; exec sleep 60", start_new_session=True)
    run.stdout.readline()
    os.killpg(run.pid, signal.SIGINT)
    run.communicate(timeout=60)
    assert run.returncode == -signal.SIGINT
    report = machine.report()
    assert watts(report["total"]) == pytest.approx(7)
    assert "unknown" not in warnings_of(report)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("option", ["--remote", "--meter"])
def test_under_sudo_commands_run_as_the_user(machine, option):
    env = {"SUDO_UID": "65534", "SUDO_GID": "65534", "LD_PRELOAD": ""}
    said = machine.kerjoule("sensors", option, "echo user $(id -u) >&2", env=env, status=2).stderr
    assert "user 65534" in said


def test_what_an_agent_writes_is_a_recording(machine):
    machine.add_rapl(10)
    subprocess.run(
        f"sleep 1 | {agent(machine)} >far.kj", shell=True, cwd=machine.folder, env=machine.env
    ).check_returncode()
    assert watts(machine.report("far.kj")["total"]) == pytest.approx(10, rel=0.05)


@pytest.mark.skipif(SANITIZED, reason="builds the same program either way")
def test_the_agent_builds_alone_and_statically(machine):
    static = machine.folder / "kerjoule-agent"
    settings = [f"OUTPUT={static}", "CFLAGS=-O0", "LDFLAGS=-static"]
    subprocess.run(["make", "-s", "-C", SOURCE / "src/agent", *settings], check=True)
    assert b"ld-linux" not in static.read_bytes()[:4096]
    for program in [static, BUILD / "bin/kerjoule-agent"]:
        remote = agent(machine, "--meter", f"name=m {STEADY}", program=[program])
        assert listing(machine, "--remote", remote)[f"{HOST}/meter:m"]["power_w"] == pytest.approx(
            7
        )
