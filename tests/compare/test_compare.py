"""kerjoule compare, on recordings whose true power is known."""

import json
import random
import sys
from pathlib import Path

import pytest
from conftest import by_name, warnings_of
from pytest import approx

sys.path.append(str(Path(__file__).parent.parent / "regions"))
from stage import POINT, SCOPES, THROTTLE, Stage, queued_steps


def steps(power=300, seconds=0.1, count=30, first_s=None, kernel=None, size=1, **work):
    stage = Stage(size=size)
    for step in range(count):
        length = first_s if first_s and not step else seconds
        begin = stage.now
        if kernel:
            stage.launch(kernel, power, length)
            stage.wait()
        else:
            stage.compute(power, length)
        stage.region("step", begin, **work)
    return stage


def save(machine, **stages):
    for name, stage in stages.items():
        stage.save(machine.folder / name)


def compare(machine, *arguments, status=0):
    done = machine.kerjoule("compare", "--format", "json", *arguments, status=status)
    return json.loads(done.stdout)


def total(result, per="run", name="whole run"):
    [row] = [row for row in result["totals"] if (row["name"], row["per"]) == (name, per)]
    return row["sides"][1]


def test_a_difference_is_called_only_when_it_is_real(machine):
    save(machine, a=steps(), near=steps(power=303), less=steps(power=240, seconds=0.09))
    result = compare(machine, "a", "near", "less")
    _, near, less = by_name(result["regions"])["step"]["sides"]
    assert (near["energy_difference"], near["time_difference"]) == ("unclear", "unclear")
    assert (less["energy_difference"], less["time_difference"]) == ("less", "less")
    assert less["energy_ratio_low"] < 0.72 < less["energy_ratio_high"] < 0.76
    assert (result["warnings"], result["regressed"]) == ([], None)
    table = machine.kerjoule("compare", "a", "near", "less").stdout
    assert "0.72 ± 0.03    less" in table and max(map(len, table.splitlines())) <= 100


def test_several_runs_measure_the_spread(machine):
    powers = {"a": [299, 300, 301], "steady": [305, 306, 307], "restless": [290, 330, 370]}
    for name, each in powers.items():
        save(machine, **{f"{name}{i}": steps(power) for i, power in enumerate(each)})
    result = compare(machine, *(",".join(f"{name}{i}" for i in range(3)) for name in powers))
    _, steady, restless = by_name(result["regions"])["step"]["sides"]
    assert (steady["energy_difference"], restless["energy_difference"]) == ("more", "unclear")
    assert result["sides"][0]["runs"] == 3


def test_uneven_steps_widen_a_single_run(machine):
    stage, choose = Stage(), random.Random(1)
    for _ in range(8):
        stage.timed("step", 300, choose.uniform(0.2, 0.8))
    save(machine, a=steps(seconds=0.45, count=8), b=stage)
    row = by_name(compare(machine, "a", "b")["regions"])["step"]["sides"][1]
    assert row["energy_ratio_high"] / row["energy_ratio_low"] > 1.5


def test_more_work_is_no_regression_but_dearer_work_is(machine):
    work = {"items": 32, "flops": 3e10}
    save(machine, a=steps(**work), longer=steps(count=60, **work), dearer=steps(360, **work))
    result = compare(machine, "a", "longer", "--fail-above", "5")
    assert total(result)["energy_difference"] == "more"
    assert total(result, "item")["energy_difference"] == "unclear"
    assert by_name(result["regions"])["step"]["sides"][1]["gflops_per_w"] == approx(1, rel=0.01)
    assert result["regressed"] is False
    assert compare(machine, "a", "dearer", "--fail-above", "5", status=1)["regressed"]
    assert not compare(machine, "a", "dearer", "--fail-above", "25")["regressed"]
    assert "FAILS" in machine.kerjoule("compare", "a", "dearer", "--fail-above=5", status=1).stdout


def test_a_chosen_region_decides_alone(machine):
    slow_start = steps()
    slow_start.timed("loading", 300, 2)
    save(machine, a=steps(), b=slow_start)
    compare(machine, "a", "b", "--fail-above", "5", status=1)
    compare(machine, "a", "b", "--fail-above", "5", "--region", "st*")
    done = machine.kerjoule("compare", "a", "b", "--fail-above=5", "--region=loading", status=2)
    assert "no region named 'loading' has energy in both" in done.stderr


def test_fused_kernels_compare_by_their_sum(machine):
    save(machine, a=steps(kernel="plain"), b=steps(seconds=0.07, kernel="fused"))
    result = compare(machine, "a", "b")
    kernels = by_name(result["kernels"])
    assert kernels["plain"]["sides"][1] is None and kernels["fused"]["sides"][0] is None
    assert kernels["fused"]["sides"][1]["energy_j"] == approx(21, rel=0.02)
    assert total(result, name="all kernels")["energy_ratio"] == approx(0.7, rel=0.02)


def test_a_queued_region_is_not_blamed_for_its_neighbour(machine):
    save(machine, a=queued_steps(0.1), b=queued_steps(0.2))
    compare(machine, "a", "b", "--fail-above=5", "--region=second")
    compare(machine, "a", "b", "--fail-above=5", "--region=first", status=1)


def test_launches_of_unlike_sizes_compare_by_their_sum(machine):
    save(machine, a=steps(kernel="copy"), b=steps(seconds=0.2, count=10, kernel="copy", size=3))
    [row] = compare(machine, "a", "b")["kernels"]
    assert (row["per"], row["sides"][1]["energy_difference"]) == ("run", "less")


def test_the_xeon_phi_comparison_is_called_unfair(machine):
    steps(128, 0.46, 1, flops=125e9).save(machine.folder / "phi", window_s=0.05)
    steps(176, 0.8, 1, flops=125e9).save(machine.folder / "xeon", scope="package")
    warnings = warnings_of(compare(machine, "phi", "xeon"))
    assert "phi counts a whole card, but xeon counts a socket without its memory" in warnings
    assert "phi: step ran only once" in warnings
    assert "phi: step took 0.46 s, which is near the resolution" in warnings


@pytest.mark.parametrize("kernel", [None, "gemm"])
def test_a_cold_first_call_is_named_unless_it_is_skipped(machine, kernel):
    save(machine, a=steps(kernel=kernel), b=steps(first_s=1, kernel=kernel))
    assert "b: the cold first call" in warnings_of(compare(machine, "a", "b"))
    assert "cold" not in warnings_of(compare(machine, "a", "b", "--skip", "1.2"))


def test_throttled_and_failed_runs_are_named(machine):
    stage = steps()
    stage.lines += [f"S 2 {THROTTLE} {POINT} {SCOPES['board']} 1|why", "r 2 0 0", "r 2 1 1"]
    stage.save(machine.folder / "b")
    steps().save(machine.folder / "a", status=3)
    warnings = warnings_of(compare(machine, "a", "b"))
    assert "b: its device was throttled for 68 %" in warnings
    assert "a: the program failed" in warnings


def test_gain_errors_cancel_only_on_one_sensor(machine):
    for file, power, name in [("a", 300, "one"), ("b", 318, "one"), ("c", 318, "another")]:
        steps(power).save(machine.folder / file, name=name, gain_error=0.05)
    _, same, other = by_name(compare(machine, "a", "b", "c")["regions"])["step"]["sides"]
    assert (same["energy_difference"], other["energy_difference"]) == ("more", "unclear")


def test_a_run_without_energy_cannot_pass(machine):
    machine.run("true", options=["-o", "none"])
    save(machine, a=steps())
    assert "none: no sensor gave its energy" in warnings_of(compare(machine, "a", "none"))
    done = machine.kerjoule("compare", "a", "none", "--fail-above=5", status=2)
    assert "no energy to compare" in done.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("a", "at least two"),
        ("a a,missing", "cannot open missing"),
        ("a a,./a", "named twice"),
        ("a ,", "cannot open"),
        ("a a --format csv", "table or json"),
        ("a a --fail-above -1", "negative"),
        ("a a --region step", "--fail-above"),
        ("a a --skip 99", "a: --skip 99 leaves nothing"),
        ("a a -o a", "also an input"),
    ],
)
def test_mistakes_are_named(machine, arguments, words):
    save(machine, a=steps(count=2))
    assert words in machine.kerjoule("compare", *arguments.split(), status=2).stderr


def test_a_comma_may_be_part_of_a_name(machine):
    save(machine, **{"lr=1,batch=2": steps()})
    assert compare(machine, "lr=1,batch=2", "lr=1,batch=2")["sides"][1]["runs"] == 1
