"""A log whose clock runs at another rate is brought into step; one that keeps pace stays."""

import bisect
import math
import random

import pytest
from conftest import by_name, warnings_of
from pytest import approx

WATTS = {"hot": 300, "cool": 140, "warm": 220}
IDLE_W, RUN_S = 60, 600


def shuffled(length_s, from_s=5.0, to_s=RUN_S - 5):
    draw, now = random.Random(1), from_s
    while now < to_s:
        end = now + length_s * draw.uniform(0.5, 1.5)
        yield draw.choice(list(WATTS)), now, end
        now = end + length_s * draw.choice([0, 0, 0.5, 2])


def loop(length_s):
    draw, now = random.Random(1), 5.0
    while now < RUN_S - 5:
        for name in WATTS:
            start, now = now, now + length_s * draw.gauss(1, 0.01)
            yield name, start, now
        now += length_s / 2


LOADS = {
    "shuffled": lambda: shuffled(0.03),
    "loop": lambda: loop(0.03),
    "two bursts": lambda: [*shuffled(0.03, to_s=40), *shuffled(0.03, from_s=RUN_S - 40)],
    "two paces": lambda: [*shuffled(0.02, to_s=299), *shuffled(0.5, from_s=300)],
}


def readings(launches, lag_s):
    """Of a sensor with a first-order lag, ten times a second."""
    edges, levels, shown = [0.0], [IDLE_W], [IDLE_W]

    def seen(i, at):
        return levels[i] + (shown[i] - levels[i]) * math.exp((edges[i] - at) / lag_s)

    for name, start, end in launches:
        for at, level in (start, WATTS[name]), (end, IDLE_W):
            shown.append(seen(-1, at))
            edges.append(at)
            levels.append(level)
    draw = random.Random(2)
    for tick in range(10 * RUN_S):
        yield tick / 10, seen(bisect.bisect(edges, tick / 10) - 1, tick / 10) + draw.gauss(0, 2)


def report_on(machine, load, ppm, *options, origin=0, lag_s=0.02):
    launches = list(LOADS[load]())
    rows = "".join(f"{name},{start:.6f},{end:.6f}\n" for name, start, end in launches)
    (machine.folder / "kernels").write_text("name,start_s,end_s\n" + rows)
    rows = "".join(
        f"{origin + at * (1 + ppm / 1e6):.6f},{w:.2f}\n" for at, w in readings(launches, lag_s)
    )
    (machine.folder / "log").write_text("time_s,power_w\n" + rows)
    return machine.report("--power", "log", "--kernels", "kernels", *options)


def assert_corrected(report, ppm):
    assert float(report["run"]["facts"]["drift_ppm:log"]) == approx(-ppm, abs=3)
    assert f"ppm {'faster' if ppm > 0 else 'slower'}" in warnings_of(report)
    for name, row in by_name(report["kernels"]).items():
        true_j = WATTS[name] * row["time_s"]
        assert row["energy_j"] == approx(true_j, rel=0.02)
        assert row["energy_low_j"] < true_j < row["energy_high_j"]


@pytest.mark.parametrize(
    ("load", "ppm"), [("shuffled", 20), ("shuffled", -200), ("loop", 100), ("two bursts", 200)]
)
def test_drift_is_corrected(machine, load, ppm):
    assert_corrected(report_on(machine, load, ppm), ppm)


@pytest.mark.parametrize("options", [[], ["--offset", -5000]])
def test_drift_beside_an_offset(machine, options):
    assert_corrected(report_on(machine, "shuffled", 150, *options, origin=5000), 150)


@pytest.mark.parametrize(
    ("load", "lag_s"), [("shuffled", 0.02), ("loop", 0.02), ("two paces", 0.02), ("two paces", 0.5)]
)
def test_log_that_keeps_pace_stays(machine, load, lag_s):
    report = report_on(machine, load, 0, lag_s=lag_s)
    assert "drift_ppm:log" not in report["run"]["facts"]


@pytest.mark.parametrize("origin", [5000, 5000.15])
def test_long_run_of_short_kernels_is_placed_through_a_slow_sensor(machine, origin):
    report = report_on(machine, "shuffled", 0, origin=origin, lag_s=1.5)
    assert float(report["run"]["facts"]["offset_s:log"]) == approx(-origin, abs=0.5)
