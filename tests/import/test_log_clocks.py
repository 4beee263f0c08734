"""A log from another clock finds its place; one from the same clock stays."""

import random
import re
import time
from datetime import UTC, datetime

import pytest
from conftest import by_name, warnings_of, watts
from pytest import approx

EPOCH = 1711360800
WATTS = {"hot": 300, "cool": 140}
IDLE_W = 60


def irregular_launches(seed=1):
    draw, launches, now = random.Random(seed), [], 3.0
    while now < 15:
        length = draw.uniform(0.1, 0.6)
        launches.append((draw.choice(list(WATTS)), now, now + length))
        now += length + draw.choice([0, 0.2, 0.7])
    return launches


def readings(launches, delay_s=0.0, start_s=0, end_s=19):
    draw = random.Random(2)
    for tick in range(start_s * 50, end_s * 50):
        seen = tick / 50 - delay_s
        running = [WATTS[name] for name, start, end in launches if start <= seen < end]
        yield tick / 50, (running or [IDLE_W])[0] + draw.gauss(0, 2)


def write_kernels(machine, launches, origin=0):
    rows = "".join(f"{name},{origin + a:.6f},{origin + b:.6f}\n" for name, a, b in launches)
    (machine.folder / "kernels.csv").write_text("name,start_s,end_s\n" + rows)


def write_log(machine, samples, origin=0, name="log.csv", header="time_s,power_w"):
    rows = "".join(f"{origin + at:.6f},{power:.2f}\n" for at, power in samples)
    (machine.folder / name).write_text(f"{header}\n{rows}")


BOTH = ("--power", "log.csv", "--kernels", "kernels.csv")


def offset_of(report, name="log.csv"):
    return float(report["run"]["facts"].get(f"offset_s:{name}", 0))


def assert_attributed(report):
    powers = {name: watts(row) for name, row in by_name(report["kernels"]).items()}
    assert powers == approx(WATTS, rel=0.03)


@pytest.mark.parametrize(
    ("kernels_origin", "log_origin", "offset_s"),
    [
        (0, 4.2, -4.2),
        (0, -0.6, 0.6),
        (0, 5000, -5000),
        (EPOCH, EPOCH + 37.5, -37.5),
        (EPOCH, EPOCH + 3607, -3607),
        (EPOCH, 0, None),
        (0, EPOCH, None),
    ],
)
def test_offset_is_found_from_the_shape(machine, kernels_origin, log_origin, offset_s):
    write_kernels(machine, irregular_launches(), kernels_origin)
    write_log(machine, readings(irregular_launches()), log_origin)
    report = machine.report(*BOTH)
    assert_attributed(report)
    if offset_s:
        assert offset_of(report) == approx(offset_s, abs=0.03)
        assert "another clock" in warnings_of(report)


@pytest.mark.parametrize("zone_s", [3600, -8 * 3600, 5.75 * 3600])
def test_time_zone_is_found_exactly(machine, zone_s):
    write_kernels(machine, irregular_launches(), EPOCH)
    write_log(machine, readings(irregular_launches(), delay_s=0.3), EPOCH + zone_s)
    assert offset_of(machine.report(*BOTH)) == -zone_s


def test_stamps_without_a_zone_are_local_time(machine):
    write_kernels(machine, irregular_launches(), EPOCH)
    rows = "".join(
        f"{datetime.fromtimestamp(EPOCH + 7200 + at, UTC):%F %T.%f},{power:.2f}\n"
        for at, power in readings(irregular_launches())
    )
    (machine.folder / "log.csv").write_text("time,power_w\n" + rows)
    machine.env["TZ"] = "EET-2"
    report = machine.report(*BOTH)
    assert offset_of(report) == 0
    assert_attributed(report)


@pytest.mark.parametrize("delay_s", [0, 0.4, 1.2])
def test_sensor_lag_is_no_offset(machine, delay_s):
    write_kernels(machine, irregular_launches())
    write_log(machine, readings(irregular_launches(), delay_s))
    assert offset_of(machine.report(*BOTH)) == 0


def test_another_programs_burst_does_not_move_the_log(machine):
    write_kernels(machine, [("cool", 3, 5)])
    write_log(machine, readings([("hot", 12, 14)]))
    report = machine.report(*BOTH)
    assert offset_of(report) == 0
    suggested = re.search(r"--offset (-[\d.]+\d)", warnings_of(report))
    assert float(suggested[1]) == approx(-9, abs=0.03)


def test_periodic_load_is_not_guessed_at(machine):
    launches = [("hot", start, start + 1) for start in range(0, 60, 2)]
    write_kernels(machine, launches)
    write_log(machine, readings(launches, start_s=20, end_s=36), origin=1000)
    message = machine.kerjoule("report", *BOTH, status=2).stderr
    assert "equally well" in message
    assert "--offset" in message
    assert offset_of(machine.report(*BOTH, "--offset", -1000)) == -1000


@pytest.mark.parametrize("seed", range(2, 6))
def test_log_of_another_run_is_refused(machine, seed):
    write_kernels(machine, irregular_launches())
    write_log(machine, readings(irregular_launches(seed)), origin=1000)
    assert "--offset" in machine.kerjoule("report", *BOTH, status=2).stderr


def test_meter_and_card_log_are_aligned_and_counted_once(machine):
    launches = irregular_launches()
    write_log(machine, ((at, 1.08 * power) for at, power in readings(launches)), EPOCH)
    write_log(machine, readings(launches, 0.1), EPOCH + 3600, "card.csv", "time_s,power.draw [W]")
    report = machine.report("--power", "log.csv", "--power", "card.csv")
    assert offset_of(report, "card.csv") == -3600
    assert [row["name"] for row in report["sensors"] if row["counted"]] == ["power.draw [W]"]


def test_log_of_clocks_moves_with_the_power_log(machine):
    write_kernels(machine, irregular_launches())
    write_log(machine, readings(irregular_launches()), 500)
    write_log(machine, ((at, 800) for at in range(19)), 500, "state.csv", "time_s,clock_mhz")
    report = machine.report(*BOTH, "--power", "state.csv")
    assert offset_of(report, "state.csv") == offset_of(report) == approx(-500, abs=0.03)


@pytest.mark.parametrize("zone_s", [0, 7200])
def test_log_is_added_to_a_recording(machine, zone_s):
    began = time.time()
    machine.run("sleep", "0.3")
    seconds = range(-2, int(time.time() - began) + 3)
    write_log(machine, ((at, 40) for at in seconds), began + zone_s)
    report = machine.report("kerjoule.kj", "--power", "log.csv")
    assert offset_of(report) == -zone_s
    assert watts(report["total"]) == approx(40)
