"""--meter, on a pseudo-terminal and from commands."""

import contextlib
import os
import re
import shlex
import subprocess
import termios

import pytest
from benches import SOURCE, check_kernels, listing, refusal
from conftest import BUILD, by_name, warnings_of, watts

METER = BUILD / "tests/bin/fake_line_meter"


def repeating(text, first=""):
    return f"printf {shlex.quote(first)}; while printf {shlex.quote(text)}; do sleep 0.02; done"


@contextlib.contextmanager
def serial_port(machine, command):
    """A port on which the command prints, and the handle of that port."""
    far, near = os.openpty()
    device = subprocess.Popen(["sh", "-c", command], stdout=far, env=machine.env)
    os.close(far)
    try:
        yield os.ttyname(near), near, device
    finally:
        device.kill()
        device.wait()
        os.close(near)


def test_a_serial_meter_gives_kernel_energy(machine):
    with serial_port(machine, f"exec {METER} 1") as (port, handle, _):
        report = check_kernels(machine, ["--meter", f"{port} baud=9600 covers=board"])
        assert termios.tcgetattr(handle)[4] == termios.B9600
    assert report["sensors"][0]["scope"] == "board"


@pytest.mark.parametrize("batching", ["50", "50 stamped"])
def test_readings_that_come_in_batches_keep_their_times(machine, batching):
    check_kernels(machine, ["--meter", f"{METER} {batching}"], tolerance=0.05)


def test_a_meter_that_is_unplugged_leaves_a_gap(machine):
    with serial_port(machine, f"exec {METER} 1") as (port, _, device):
        script = f"sleep 0.5; kill {device.pid}; sleep 2"
        report = machine.measure("sh", "-c", script, options=["--meter", port])
    assert watts(report["total"]) == pytest.approx(12)
    assert report["total"]["duration_s"] < 2
    assert "is unknown, because its port was closed" in warnings_of(report)


@pytest.mark.parametrize(
    ("first", "line"),
    [
        ("5\\n", "12.5,2.0\\r\\n"),
        ("Ready. Range: 400 W\\n", "25\\r"),
        ("Max 400 W\\nMax 400 W\\n", "25 W\\n"),
        ("Ready, INA226 power\\n", "12.5 V, 2 A\\n"),
        ("time_ms,bus_V,current_mA\\n", "1500,12.5,2000\\n"),
        ("", "Bus Voltage: 12.4 V\\nShunt Voltage: 200 mV\\nCurrent: 2000 mA\\nPower: 25000 mW\\n"),
    ],
    ids=["partial", "banner", "twin banners", "false header", "header", "paragraph"],
)
def test_the_layout_is_learnt_from_the_first_lines(machine, first, line):
    found = listing(machine, "--meter", f"name=m {repeating(line, first)}")
    assert found["meter:m"]["power_w"] == pytest.approx(25)


def test_readings_out_of_range_are_missing_and_not_zero(machine):
    lines = "for v in 25 25 NAN 25 INF 25 9.9E+37 'Error 7'; do echo $v; sleep 0.01; done"
    report = machine.measure("sleep", 0.5, options=["--meter", f"while :; do {lines}; done"])
    assert watts(report["total"]) == pytest.approx(25)
    assert "missing values" in warnings_of(report)


def test_a_time_is_not_taken_for_a_voltage(machine):
    command = "i=0; while i=$((i+1)); echo $i.0 25; do sleep 0.01; done"
    report = machine.measure("sleep", 1, options=["--meter", command])
    assert report["total"]["energy_j"] is None
    assert "columns=s,W" in warnings_of(report)
    report = machine.measure("sleep", 0.3, options=["--meter", f"columns=-,W {command}"])
    assert watts(report["total"]) == pytest.approx(25)


def test_a_wall_meter_is_not_added_to_what_it_contains(machine):
    machine.add_rapl(10)
    report = machine.measure("sleep", 0.3, options=["--meter", f"covers=system name=wall {METER}"])
    assert watts(report["total"]) == pytest.approx(10, rel=0.05)
    assert watts(by_name(report["sensors"])["meter:wall"]) == pytest.approx(12)


def test_the_documented_command_reads_a_xeon_phi(machine):
    page = (SOURCE / "docs/meters.md").read_text()
    argument = shlex.split(re.search(r"--meter (.*ssh mic0.*) -- ", page)[1])[0]
    totals = "104000000\n105000000\n106000000\n217000000\n32000000\n26000000\n48000000"
    card = machine.write("card", power=f"{totals}\n24000000 0 995000")
    tools = machine.write(
        "bin", ssh='#!/bin/sh\nshift; exec sh -c "$*"', usleep="#!/bin/sh\nsleep 0.02"
    )
    for tool in tools.iterdir():
        tool.chmod(0o755)
    options = ["--meter", argument.replace("/sys/class/micras", str(card))]
    env = {"PATH": f"{tools}:{os.environ['PATH']}"}
    assert watts(machine.measure("sleep", 0.3, options=options, env=env)["total"]) == pytest.approx(
        106
    )


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("/dev/pts/no-such-port", "No such file or directory; plug the meter in"),
        ("/dev/null baud=9601", "9601 is not a standard baud rate"),
        ("/dev/null speed=9600", "'speed=9600' is no setting"),
        ("/dev/null", "its port was closed"),
        ("covers=wall true", "a meter covers a board"),
        ("columns=V,V true", "one each of voltage and current"),
        ("baud=9600", "names no port and no command"),
        ("no-such-meter", "not found"),
        ("echo 25", "must keep printing"),
        (repeating("1.0 12.0 2.0\\n"), 'cannot tell the watts from "1.0 12.0 2.0"'),
        (repeating("ch1 5 W\\nch2 9 W\\n"), 'cannot tell the watts from "ch'),
    ],
)
def test_a_meter_that_cannot_be_used_is_refused_with_the_cause(machine, argument, message):
    assert message in refusal(machine, "--meter", argument)
