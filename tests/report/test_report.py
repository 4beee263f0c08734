"""`kerjoule report` on plain power and kernel files."""

import csv
import io
import random

import pytest
from conftest import by_name, warnings_of, watts

IDLE_W = 100
POWER_W = {"_Z4gemmIfEvPT_": 400, "copy": 200}
LOGS = ["--power", "power.csv", "--kernels", "kernels.csv"]


def write_logs(machine, launches, power_of, seconds, noise_j=0.005):
    """A counter read a hundred times a second, with a little noise."""
    with open(machine.folder / "kernels.csv", "w", newline="") as file:
        csv.writer(file).writerows([("name", "start_s", "end_s"), *launches])
    extra_j = [0.0] * (100 * seconds + 1)
    for name, start, end in launches:
        for step in range(int(start * 100), int(end * 100) + 1):
            overlap = min(end, (step + 1) / 100) - max(start, step / 100)
            extra_j[step + 1] += max(0, overlap) * (power_of[name] - IDLE_W)
    noise, joules, rows = random.Random(1), 0, ["time_s,energy_j"]
    for step, extra in enumerate(extra_j):
        joules += IDLE_W / 100 + extra + noise.gauss(0, noise_j)
        rows.append(f"{step / 100},{joules}")
    (machine.folder / "power.csv").write_text("\n".join(rows))


@pytest.fixture
def shuffled(machine):
    chooser, time, launches = random.Random(2), 1, []
    while time < 9:
        length = chooser.uniform(0.005, 0.03)
        if name := chooser.choice([*POWER_W, None]):
            launches.append((name, time, time + length))
        time += length
    write_logs(machine, launches, POWER_W, 10)
    return launches


def test_json_has_each_kernel_with_an_interval(machine, shuffled):
    report = machine.report(*LOGS)
    gemm, copy = report["kernels"]
    assert (gemm["symbol"], gemm["name"]) == ("_Z4gemmIfEvPT_", "void gemm<float>(float*)")
    assert gemm["launches"] + copy["launches"] == len(shuffled)
    for row in report["kernels"]:
        assert watts(row) == pytest.approx(POWER_W[row["symbol"]], rel=0.02)
        assert row["energy_low_j"] < row["energy_j"] < row["energy_high_j"]
        assert row["above_idle_j"] == pytest.approx(
            row["energy_j"] - IDLE_W * row["time_s"], rel=0.03
        )
    assert report["version"] == 1 and report["warnings"] == []
    assert report["total"]["duration_s"] == pytest.approx(10)
    assert report == machine.report(*LOGS)


def test_csv_agrees_with_json(machine, shuffled):
    rows = csv.DictReader(io.StringIO(machine.kerjoule("report", *LOGS, "--format", "csv").stdout))
    energies = {row["name"] or row["type"]: float(row["energy_j"]) for row in rows}
    report = machine.report(*LOGS)
    assert energies["copy"] == pytest.approx(by_name(report["kernels"])["copy"]["energy_j"])
    assert energies["total"] == pytest.approx(report["total"]["energy_j"])


def test_skip_and_duration_choose_the_window(machine, shuffled):
    report = machine.report(*LOGS, "--skip", 4, "--duration", 2)
    inside = [
        (name, max(start, 4), min(end, 6))
        for name, start, end in shuffled
        if end >= 4 and start < 6
    ]
    assert sum(row["launches"] for row in report["kernels"]) == len(inside)
    true_j = 2 * IDLE_W + sum(
        (end - start) * (POWER_W[name] - IDLE_W) for name, start, end in inside
    )
    assert report["total"]["energy_j"] == pytest.approx(true_j, rel=0.01)
    assert watts(by_name(report["kernels"])["copy"]) == pytest.approx(200, rel=0.02)
    assert "leaves nothing" in machine.kerjoule("report", *LOGS, "--skip", 11, status=2).stderr


def test_kernels_that_always_run_together_are_shared(machine):
    chooser, time, launches = random.Random(3), 1, []
    while time < 9:
        for name in ["scale", "a'd.d", "a'd.d", "scale"] * 50:
            launches.append((name, time, time := time + 1e-4))
        time += chooser.uniform(0, 0.05)
    write_logs(machine, launches, {"scale": 150, "a'd.d": 450}, 10, noise_j=0.05)
    report = machine.report(*LOGS)
    assert [row["basis"] for row in report["kernels"]] == ["shared", "shared"]
    assert watts(report["groups"][0]) == pytest.approx(300, rel=0.02)
    table = machine.kerjoule("report", *LOGS).stdout
    assert "(shared)" in table and "kerjoule bench --kernel '" in table and "a'\\''d\\.d" in table


def test_the_table_folds_many_kernels_and_keeps_its_width(machine):
    names = [f"{'long_name_' * 20}{i}" for i in range(60)]
    launches = [(name, 1 + i / 8, 1.1 + i / 8) for i, name in enumerate(names)]
    write_logs(machine, launches, dict.fromkeys(names, 300), 10)
    table = machine.kerjoule("report", *LOGS).stdout
    assert max(map(len, table.splitlines())) <= 100 and "more (--all lists them)" in table
    assert machine.kerjoule("report", *LOGS, "--all").stdout.count("…") >= 60


def test_kernels_outside_the_log_keep_their_launches_and_get_no_energy(machine, shuffled):
    with open(machine.folder / "kernels.csv", "a") as file:
        file.write("late,50,51\n")
    report = machine.report(*LOGS)
    assert "1 s before or after the readings" in warnings_of(report)
    late = by_name(report["kernels"])["late"]
    assert (late["launches"], late["time_s"], late["energy_j"]) == (1, 1, None)


def test_an_input_is_never_overwritten(machine, shuffled):
    before = (machine.folder / "power.csv").read_text()
    assert (
        "also an input" in machine.kerjoule("report", *LOGS, "-o", "./power.csv", status=2).stderr
    )
    assert (machine.folder / "power.csv").read_text() == before


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "empty"),
        (b"time_s,power_w\n0,1\n", "--power"),
        (b"KERJOULE\x09\0\0\0", "newer kerjoule"),
    ],
)
def test_what_is_no_recording_is_named(machine, content, words):
    (machine.folder / "odd.kj").write_bytes(content)
    assert words in machine.kerjoule("report", "odd.kj", status=2).stderr


def test_a_cut_recording_opens_and_says_so(machine):
    machine.add_rapl(idle_w=10)
    machine.run("sleep", 1)
    path = machine.folder / "kerjoule.kj"
    path.write_bytes(path.read_bytes()[:-5])
    report = machine.report()
    assert watts(report["total"]) == pytest.approx(10, rel=0.05)
    assert "damaged" in warnings_of(report) and report["run"]["partial"]


def test_every_command_has_help_with_examples(machine):
    overview = machine.kerjoule("--help").stdout
    commands = [
        line.split()[0] for line in overview.split("Commands:\n")[1].split("\n\n")[0].splitlines()
    ]
    assert {"run", "report"} <= set(commands)
    for command in commands:
        text = machine.kerjoule(command, "--help").stdout
        assert f"kerjoule {command}" in text.split("Examples:")[1]
