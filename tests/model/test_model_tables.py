"""`model fit` on tables, and `model predict`."""

import json
import math
import random

import pytest
from conftest import warnings_of

HEADER = "workload,clock_mhz,voltage_v,temperature_c,power_w,busy"
CLOCKS = range(200, 1001, 100)


def volts_at(mhz):
    return 0.8 + max(0, mhz - 500) / 2000


def true_w(mhz, busy, effort=1, celsius=40):
    """A chip whose leakage is not the model's own formula."""
    volts = volts_at(mhz)
    return 0.5 * volts * 2 ** ((celsius - 40) / 25) + (1 + 5 * busy * effort) * mhz / 1e3 * volts**2


def row(name, mhz, busy, effort=1):
    return [name, mhz, volts_at(mhz), 40, round(true_w(mhz, busy, effort), 4), busy]


def text_of(rows, header=HEADER):
    return "\n".join([header, *(",".join(map(str, cells)) for cells in rows)]) + "\n"


def fit(machine, text, *options, status=0):
    (machine.folder / "table.csv").write_text(text)
    return machine.kerjoule("model", "fit", "table.csv", "-o", "m.ini", *options, status=status)


def predict(machine, *options, model=("m.ini",)):
    done = machine.kerjoule("model", "predict", *model, "--format", "json", *options)
    return json.loads(done.stdout)


def holds(prediction, power_w):
    return prediction["power_low_w"] <= power_w <= prediction["power_high_w"]


def width(prediction):
    return prediction["power_high_w"] / prediction["power_low_w"]


THREE_CLOCKS = [row("gemm", mhz, 0.9) for mhz in (200, 600, 1000)]
SIX_WORKLOADS = [row(f"w{i}", mhz, i / 5) for i in range(6) for mhz in CLOCKS]


def test_three_clocks_predict_the_others(machine):
    fit(machine, text_of(THREE_CLOCKS))
    for mhz in CLOCKS:
        prediction = predict(machine, "--clock", mhz, "--voltage", volts_at(mhz))
        assert prediction["power_w"] == pytest.approx(true_w(mhz, 0.9), rel=0.04)
        assert holds(prediction, true_w(mhz, 0.9))
        assert (prediction["basis"], prediction["warnings"]) == ("estimated", [])


def test_intervals_hold_workloads_that_were_not_seen(machine):
    chance = random.Random(1)
    loads = [(chance.random(), math.exp(chance.gauss(0, 0.3))) for _ in range(60)]
    fit(machine, text_of(row(f"w{i}", mhz, *loads[i]) for i in range(20) for mhz in CLOCKS))
    held = 0
    for busy, effort in loads[20:]:
        mhz = chance.choice(CLOCKS)
        prediction = predict(machine, "--clock", mhz, "--busy", busy)
        held += holds(prediction, true_w(mhz, busy, effort))
        assert width(prediction) < 4
    assert held >= 36


def test_a_table_needs_only_clocks_and_power(machine):
    fit(machine, text_of(([mhz, true_w(mhz, 1)] for mhz in CLOCKS), "MHz,Watts"))
    prediction = predict(machine, "--clock", 750, "--voltage", 0.9)
    assert prediction["power_w"] == pytest.approx(true_w(750, 1), rel=0.04)
    assert "without a voltage" in warnings_of(prediction)
    assert prediction["fixed_w"] is None


@pytest.mark.parametrize(
    ("option", "value"), [("clock", 1400), ("voltage", 1.3), ("temperature", 90), ("busy", 0.2)]
)
def test_outside_the_fitted_range_it_warns_and_widens(machine, option, value):
    fit(machine, text_of(THREE_CLOCKS))
    beyond = predict(machine, "--clock", 600, f"--{option}", value)
    assert f"A {option}" in warnings_of(beyond)
    assert "outside" in warnings_of(beyond)
    assert width(beyond) > 1.2 * width(predict(machine, "--clock", 600))


def test_units_share_the_busy_part_alone(machine):
    fit(machine, text_of(SIX_WORKLOADS), "--units", 4)
    prediction = predict(machine, "--clock", 800, "--units", 1)
    assert prediction["power_w"] == pytest.approx(true_w(800, 0.25), rel=0.03)
    assert prediction["fixed_w"] == pytest.approx(true_w(800, 0), rel=0.03)
    assert prediction["per_unit_w"] == pytest.approx(true_w(800, 0.25) - true_w(800, 0), rel=0.03)


def test_the_mali_model_is_the_published_budget(machine):
    for mhz, budget_w in {177: 0.689, 420: 2.296, 600: 4.682}.items():
        whole = predict(machine, "--clock", mhz, model=["mali-t628"])
        assert whole["power_w"] - whole["fixed_w"] == pytest.approx(budget_w, rel=1e-3)
        assert whole["per_unit_w"] == pytest.approx(budget_w / 6, rel=1e-3)
        assert width(whole) > 4
        assert "thermal budget" in warnings_of(whole)
    table = machine.kerjoule("model", "predict", "mali-t628", "--clock", 543, "--units", 1).stdout
    assert "Estimated" in table
    assert "1 of 6 compute units" in table


def test_a_rating_is_a_ceiling(machine):
    rated = predict(machine, "--tdp", 15, model=[])
    assert (rated["power_low_w"], rated["power_high_w"]) == (1.5, 15)
    assert predict(machine, "--voltage", 5, "--current", 0.8, model=[])["power_w"] == 4


def in_other_units(rows):
    header = "Benchmark,GPU Frequency (GHz),Voltage [mV],Temp,Power (mW),Load %,mem_clock_mhz"
    return text_of(
        ([n, f / 1e3, v * 1e3, t, p * 1e3, b * 100, 1600] for n, f, v, t, p, b in rows), header
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: text_of(rows).replace(",", ";").replace(".", ","),
        lambda rows: (
            "\ufeffBoard 7, as measured\n\n" + text_of(rows).upper().replace("\n", "\r\n\r\n")
        ),
        lambda rows: text_of([*reversed(rows), ["Total", "", "", "", 99, ""]]).replace(",", "\t"),
        in_other_units,
    ],
)
def test_a_table_as_people_save_it_gives_the_same_model(machine, save):
    fit(machine, text_of(SIX_WORKLOADS))
    clean = predict(machine, "--clock", 650, "--busy", 0.7)
    fit(machine, save(SIX_WORKLOADS))
    assert predict(machine, "--clock", 650, "--busy", 0.7) == pytest.approx(clean, rel=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (text_of(THREE_CLOCKS[:2]), "3 observations"),
        (text_of(THREE_CLOCKS).replace("power_w", "score"), "no column is called power_w"),
        (text_of([*THREE_CLOCKS, ["a", 300, 820, 40, 2, 1]]), "voltage_mv"),
        (text_of([*THREE_CLOCKS, ["a", 300, 0.8, 40, 2, 90]]), "busy_pct"),
        (text_of([*THREE_CLOCKS, ["a", 300, 0.8, 40, -2, 1]]), "line 5"),
        (text_of([*THREE_CLOCKS, ["a", "3 or 4", 0.8, 40, 2, 1]]), "not a number"),
        (text_of([[200, 1, 2]] * 3, "mhz,cpu_w,dram_w"), "remove one"),
    ],
)
def test_a_bad_table_is_refused_and_nothing_is_written(machine, text, cause):
    assert cause in fit(machine, text, status=2).stderr
    assert not (machine.folder / "m.ini").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("predict m.ini", "--clock"),
        ("predict m.ini --clock 600 --busy 90", "from 0 to 1"),
        ("predict m.ini --clock 600 --units 2", "fit it with --units"),
        ("predict mali-t628 --clock 600 --units 7", "6 compute units"),
        ("predict mali-t628 --clock 600 --tdp 4", "one of"),
        ("predict --clock 600", "name one model"),
        ("predict --voltage 5", "--current"),
        ("predict --tdp 0", "above 0"),
        ("predict table.csv --clock 600", "line 1"),
        ("predict absent --clock 600", "shipped"),
        ("fit table.csv -o table.csv", "also an input"),
        ("train", "fit or predict"),
    ],
)
def test_mistakes_are_named(machine, words, cause):
    fit(machine, text_of(THREE_CLOCKS))
    assert cause in machine.kerjoule("model", *words.split(), status=2).stderr
