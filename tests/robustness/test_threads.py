"""Every thread of the command and of the library at work at once.

scripts/races runs these under ThreadSanitizer.
"""

import pytest
from conftest import BUILD, KERJOULE, by_name

BIN = BUILD / "tests/bin"
OPENCL = f"'{BIN}/opencl-host' libopencl-module.so open threads"
METER = f"'{BIN}/fake_line_meter' 1"
SENSORS = [
    *["--meter", METER],
    *["--remote", f"'{KERJOULE}' agent --meter \"name=far {METER}\""],
]


@pytest.fixture
def machine(machine):
    machine.add_rapl(10)
    machine.env.update(
        OCL_ICD_VENDORS=str(BUILD / "tests/lib/libfake-opencl.so"),
        FAKE_OPENCL_DEVICES="unified=1",
    )
    return machine


@pytest.mark.parametrize("command", [["run"], ["bench", "--kernel", ".", "--time-limit", "0.3"]])
def test_several_processes_beside_several_sensors(machine, command):
    script = f"{OPENCL} & {OPENCL} & '{BIN}/marking' threads & '{BIN}/marking' threads; wait"
    done = machine.kerjoule(*command, "--sysroot", "root", *SENSORS, "--", "sh", "-c", script)
    assert "Sanitizer" not in done.stderr
    report = machine.report()
    assert report["kernels"] and report["regions"]
    assert len(report["sensors"]) == 3


def test_watching_two_cards(machine):
    cards = {
        "LD_LIBRARY_PATH": str(BUILD / "tests/lib/fake-nvml"),
        "FAKE_NVML": "watts=50;watts=70",
    }
    output = machine.kerjoule(
        "watch", "--duration", 1, "--interval", 0.1, *SENSORS, env=cards
    ).stdout
    assert "50" in output and "70" in output


def test_the_library_measures_and_saves_while_recorded(machine):
    words = [BIN / "measuring", "root", "own.kj", "20", "20"]
    assert "dgemm" in by_name(machine.measure(*words)["regions"])
    assert "dgemm" in by_name(machine.report("own.kj")["regions"])
