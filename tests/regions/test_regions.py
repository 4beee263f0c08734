"""Regions and efficiency in reports, on recordings whose true power is known."""

import random

import pytest
from conftest import by_name, warnings_of, watts
from pytest import approx
from stage import Stage, holds, queued_steps


def report(machine, stage, *options, **sensor):
    return machine.report(stage.save(machine.folder / "kerjoule.kj", **sensor), *options)


def regions(machine, stage, *options, **sensor):
    return by_name(report(machine, stage, *options, **sensor)["regions"])


def shuffled(count=1500, **how):
    """Each region only issues its kernel, and a pause follows."""
    stage, choose = Stage(), random.Random(2)
    truth = {"heavy": 0, "light": 0}
    for _ in range(count):
        name, power = choose.choice([("heavy", 600), ("light", 200)])
        begin, seconds = stage.now, choose.uniform(0.001, 0.003)
        stage.launch(f"{name}_kernel", power, seconds, **how)
        stage.region(name, begin, items=4)
        truth[name] += power * seconds
        stage.wait(choose.uniform(0.0001, 0.002))
    return stage, truth


def test_a_long_region_is_measured_through_a_window(machine):
    stage = Stage()
    stage.wait(0.3)
    stage.timed("dgemm", 220, 0.46, flops=125e9)
    stage.wait(0.3)
    row = regions(machine, stage, window_s=0.05)["dgemm"]
    assert row["energy_j"] == approx(220 * 0.46, rel=0.01)
    assert row["above_idle_j"] == approx(120 * 0.46, rel=0.02)
    assert holds(row, 220 * 0.46)
    assert (row["basis"], row["launches"], row["kernels"]) == ("measured", 1, [])
    work = row["work"]
    assert work["gflops_per_s"] == approx(125 / 0.46)
    assert work["gflops_per_w"] == approx(work["gflops_per_s"] / watts(row))
    assert work["gflops_per_w_low"] < 125 / (220 * 0.46) < work["gflops_per_w_high"]
    assert work["j_per_item"] is None


def test_short_regions_get_the_energy_of_kernels_that_ran_after_them(machine):
    stage, truth = shuffled()
    rows = regions(machine, stage, window_s=0.05)
    for name, joules in truth.items():
        row = rows[name]
        assert row["basis"] == "fitted"
        assert row["energy_j"] == approx(joules, rel=0.02)
        assert row["energy_high_j"] - row["energy_low_j"] < 0.1 * joules
        assert [kernel["name"] for kernel in row["kernels"]] == [f"{name}_kernel"]
        assert row["launched"]["launches"] == row["launches"]
        assert row["launched"]["energy_j"] <= row["energy_j"] * 1.0001
        assert row["work"]["j_per_item"] == approx(row["energy_j"] / (4 * row["launches"]))
        assert row["device"] == "card"


def test_short_regions_without_kernels_are_not_given_their_neighbours_power(machine):
    stage = Stage(idle_w=10)
    for _ in range(500):
        stage.timed("hot", 60, 0.001)
        stage.timed("cool", 12, 0.003)
    rows = regions(machine, stage, scope="package")
    assert rows["hot"]["basis"] != "measured"
    assert holds(rows["hot"], 30) and holds(rows["cool"], 18)


def test_short_regions_without_kernels_are_fitted_where_their_order_varies(machine):
    stage, choose = Stage(idle_w=10), random.Random(3)
    powers = {"hot": 60, "cool": 12, None: 35}
    for name in choose.choices(list(powers), k=2000):
        if name:
            stage.timed(name, powers[name], 0.002)
        else:
            stage.compute(powers[name], 0.002)
    for name, row in regions(machine, stage, scope="package").items():
        assert row["basis"] == "fitted"
        assert watts(row) == approx(powers[name], rel=0.02)


@pytest.mark.parametrize("window_s", [0, 0.05])
@pytest.mark.parametrize("seed", range(6))
def test_intervals_hold_the_truth_at_every_length(machine, seed, window_s):
    stage, choose = Stage(idle_w=20), random.Random(seed)
    kinds = {f"r{i}": (choose.uniform(20, 150), 10 ** choose.uniform(-4, 0)) for i in range(12)}
    truth = dict.fromkeys(kinds, 0)
    for name in choose.choices(list(kinds), k=60):
        power, seconds = kinds[name]
        stage.timed(name, power, seconds)
        truth[name] += power * seconds
        stage.wait(choose.choice([0, 0, 0.01, 0.3]))
    rows = regions(machine, stage, scope="package", window_s=window_s)
    assert sum(not holds(row, truth[name]) for name, row in rows.items()) <= 1


def test_a_launch_belongs_to_its_thread_or_else_to_its_process(machine):
    stage = Stage()
    begin = stage.now
    stage.launch("own", 300, 0.1, thread=1)
    stage.launch("other", 300, 0.1, thread=2)
    stage.launch("autograd", 300, 0.1, thread=3)
    stage.region("first", begin, thread=1)
    stage.region("second", begin, thread=2)
    stage.launch("afterwards", 300, 0.1, thread=1)
    rows = regions(machine, stage)
    assert set(by_name(rows["first"]["kernels"])) == {"own", "autograd"}
    assert set(by_name(rows["second"]["kernels"])) == {"other", "autograd"}
    assert rows["first"]["time_s"] == approx(0.3, abs=1e-4)


def test_a_queued_region_is_rated_by_its_own_kernels(machine):
    rows = regions(machine, queued_steps(0.1))
    assert rows["second"]["queued"] and rows["second"]["energy_j"] > 1000
    assert rows["second"]["launched"]["work"]["gflops_per_w"] == approx(2, rel=0.02)
    assert "second (its kernels)" in machine.kerjoule("report").stdout


def test_overlapping_instances_count_each_joule_and_launch_once(machine):
    stage = Stage()
    begin = stage.now
    for _ in range(4):
        inner = stage.now
        stage.launch("kernel", 300, 0.25)
        stage.region("recursion", inner, items=1)
    stage.region("recursion", begin)
    row = regions(machine, stage)["recursion"]
    assert (row["launches"], row["launched"]["launches"]) == (5, 4)
    assert row["time_s"] == approx(1, abs=1e-4)
    assert row["energy_j"] == approx(300, rel=0.01)


def test_one_kernel_may_draw_differently_in_two_regions(machine):
    stage = Stage()
    for name, power in [("zeros", 300), ("random", 500)]:
        begin = stage.now
        for _ in range(100):
            stage.launch("gemm", power, 0.01)
        stage.wait()
        stage.region(name, begin)
        stage.wait(0.2)
    rows = regions(machine, stage)
    for name, joules in [("zeros", 300), ("random", 500)]:
        assert rows[name]["energy_j"] == approx(joules, rel=0.01)
        part = rows[name]["launched"]
        assert 0.98 * part["energy_low_j"] <= joules <= 1.02 * part["energy_high_j"]


def test_launches_without_a_time_of_issue_are_named(machine):
    stage = Stage()
    begin = stage.now
    stage.launch("kernel", 300, 0.5, issued=False)
    stage.wait()
    stage.region("step", begin)
    assert "1 launches went to the regions" in warnings_of(report(machine, stage))


def test_skipped_time_and_gaps_take_their_work_along(machine):
    stage = Stage()
    for _ in range(4):
        stage.timed("step", 200, 1, items=10)
    stage.lines.append("G 1 2.5 3.0|the machine was suspended")
    row = regions(machine, stage, "--skip", "1.55")["step"]
    assert row["launches"] == 3
    assert row["covered_s"] == approx(2, abs=0.03)
    assert row["work"]["j_per_item"] == approx(20, rel=0.02)


def test_a_replay_is_no_part_of_the_region_around_it(machine):
    stage = Stage()
    stage.timed("step", 200, 3, items=10)
    stage.lines.append("G 0 1 2|kerjoule bench was replaying a kernel")
    row = regions(machine, stage)["step"]
    assert row["time_s"] == approx(2)
    assert row["work"]["j_per_item"] == approx(40, rel=0.01)


def test_the_run_counts_nested_work_once(machine):
    stage = Stage()
    begin = stage.now
    stage.timed("batch", 200, 0.5, items=32, flops=1e9)
    stage.timed("batch", 200, 0.5, items=32, flops=1e9)
    stage.region("epoch", begin, items=64)
    work = report(machine, stage)["total"]["work"]
    assert (work["items"], work["flops"]) == (64, 2e9)


def test_flops_on_the_command_line(machine):
    result = report(machine, shuffled(400)[0], "--flops", "heavy_*=2e9", "--flops", "missing=1")
    kernels, rows = by_name(result["kernels"]), by_name(result["regions"])
    heavy = kernels["heavy_kernel"]
    assert heavy["work"]["gflops_per_w"] == approx(2 * heavy["launches"] / heavy["energy_j"])
    assert rows["heavy"]["work"]["flops"] == approx(2e9 * heavy["launches"])
    assert kernels["light_kernel"]["work"] is None
    assert "--flops names missing" in warnings_of(result)
    assert "GFLOPS/W" in machine.kerjoule("report", "--flops", "heavy_kernel=2e9").stdout
    for bad in ["heavy", "=1", "heavy=", "heavy=-1", "heavy=1x"]:
        assert "--flops needs" in machine.kerjoule("report", "--flops", bad, status=2).stderr


def test_many_names_share_a_row_and_stay_text(machine):
    stage = Stage()
    stage.timed("\x1b[31m" + "long " * 60, 200, 1)
    for step in range(10050):
        stage.timed(f"step {step}", 200, 1e-5)
    assert regions(machine, stage)["(other names)"]["launches"] == 51
    table = machine.kerjoule("report").stdout
    assert "\x1b" not in table and "9981 more" in table
    assert max(map(len, table.splitlines())) <= 100
