"""Oversized input is refused under a memory cap, and what is within docs/limits.md is read."""

import os
import resource
import subprocess
from pathlib import Path

import crowds
import made_up
import pytest
from conftest import SANITIZED, warnings_of

EXAMPLE = Path(__file__).parents[2] / "examples/h200.kj"
FITTING = ["model", "fit", "-o", "model.ini"]
READERS = [
    ["report"],
    ["report", "--power"],
    ["report", "--kernels"],
    ["report", EXAMPLE, "--response"],
    ["compare", EXAMPLE],
    ["sensors", "--sysroot", "root", "--board"],
    ["model", "predict", "--clock", "500"],
    FITTING,
]


def capped(mib=600):
    """Sanitizers need terabytes of address space. The cap on processor time catches a loop."""

    def apply():
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (mib << 20, mib << 20))

    return {"preexec_fn": apply}


def refusal(machine, *words, **how):
    message = machine.kerjoule(*words, status=2, **capped(), **how).stderr
    assert "out of memory" not in message
    return message


def save(machine, files):
    for number, content in enumerate(files):
        (machine.folder / f"{number}.kj").write_bytes(content)
    return [f"{number}.kj" for number in range(len(files))]


@pytest.mark.parametrize("words", READERS, ids=lambda words: f"{words[0]}{str(words[-1])[-9:]}")
def test_endless_and_huge_files_are_refused(machine, words):
    assert "/dev/zero" in refusal(machine, *words, "/dev/zero")
    with subprocess.Popen("yes x | tr -d '\n'", shell=True, stdout=subprocess.PIPE) as line:
        assert "/dev/stdin" in refusal(machine, *words, "/dev/stdin", stdin=line.stdout)
    huge = machine.folder / "huge.txt"
    huge.touch()
    os.truncate(huge, 9 << 30)
    assert "huge.txt" in refusal(machine, *words, huge)
    huge.unlink()


@pytest.mark.parametrize(
    "record, count, words",
    [
        (lambda n: ("sensor", n), 10**4, "more than 2048 sensors"),
        (lambda n: ("device", n), 260_000, "more than 250000 devices"),
        (lambda n: ("device", n, str(n)), 10**4, "at most 8192 devices"),
        (lambda n: ("fact", str(n)), 20_000, "more than 10000 facts"),
    ],
)
def test_too_many_of_a_thing_are_refused(machine, record, count, words):
    made = made_up.Recording()
    for number in range(count):
        made.add(*record(number))
    assert words in refusal(machine, "report", *save(machine, [made.finish(1)]))


def test_too_many_kinds_are_refused(machine):
    made = made_up.Recording()
    made.add("device", 0)
    made.flush()
    made.chunks += [made_up.chunk(b"\x09\x00" * 50_000)] * 100
    assert "more than 4000000 kinds" in refusal(machine, "report", *save(machine, [made.finish(1)]))


@pytest.mark.parametrize(
    "crowd, count",
    [
        (crowds.kinds, 5000),
        (crowds.processes, 20_000),
        (crowds.threads, 5000),
        (crowds.overlaps, 10_000),
        (crowds.region_names, 20_000),
        (crowds.bursts, 10_000),
        (crowds.devices, 1000),
        (crowds.sensors, 2048),
        (crowds.repeating_sensors, 2048),
        (crowds.nested_sensors, 2048),
        (crowds.clock_sensors, 2048),
        (crowds.gaps, 10_000),
        (crowds.overlapping_gaps, 10_000),
        (crowds.ranks, 16),
    ],
)
def test_crowds_within_the_limits_are_reported(machine, crowd, count):
    files = save(machine, crowd(count))
    page = machine.kerjoule("report", *files, "--format", "html", **capped()).stdout
    assert "</html>" in page


def test_only_so_many_notes_are_kept_and_damage_is_still_named(machine):
    warnings = warnings_of(machine.report(*save(machine, [crowds.notes(10_000)[0] + b"cut"])))
    assert warnings.count("Note ") == 1000
    assert "after the first 1000" in warnings and "is damaged after" in warnings


@pytest.mark.skipif(SANITIZED, reason="sanitizers allow no cap")
@pytest.mark.parametrize("mib", [90, 120, 150, 180, 210, 260])
def test_a_tight_cap_gives_a_report_or_a_message(machine, mib):
    del machine.env["OPENBLAS_NUM_THREADS"]
    process = machine.start("report", EXAMPLE, **capped(mib))
    output, errors = process.communicate(timeout=300)
    assert (process.returncode, "out of memory" in errors) in [(0, False), (2, True)]
    assert "H200" in output or mib < 260


def test_the_program_may_use_every_core(machine):
    assert machine.run("nproc").stdout == subprocess.check_output("nproc", text=True)
