"""Logs whose right total is not the obvious sum."""

import pytest
from conftest import by_name, warnings_of, watts


def log(machine, name, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (machine.folder / name).write_text("\n".join(lines) + "\n")
    return ["--kernels" if header.startswith("name") else "--power", name]


def power(machine, rows, name="power.csv"):
    return log(machine, name, "time_s,power_w", rows)


def total(report):
    return report["total"]["energy_j"], report["total"]["duration_s"]


STEADY = [(second, 10) for second in range(11)]


@pytest.mark.parametrize("edge_s", [0, 0.001])
def test_rows_only_at_changes(machine, edge_s):
    rows = [(0, 20), (2, 20), (2 + edge_s, 100), (7, 100), (7 + edge_s, 20), (10, 20)]
    assert total(machine.report(*power(machine, rows))) == pytest.approx((600, 10), rel=1e-3)


def test_a_log_that_slows_down_has_no_gap_but_a_hole_is_one(machine):
    fast = [(step / 100, 10) for step in range(200)]
    slow = [(2 + 3 * step, 10) for step in range(11)]
    assert total(machine.report(*power(machine, fast + slow))) == pytest.approx((320, 32))
    holed = STEADY + [(610 + second, 10) for second in range(11)]
    assert total(machine.report(*power(machine, holed))) == pytest.approx((200, 20))


@pytest.mark.parametrize("code", [65535, 4294.967295, 9999])
def test_an_error_code_is_rejected(machine, code):
    rows = [(step / 10, code if step == 40 else 10) for step in range(101)]
    report = machine.report(*power(machine, rows))
    assert total(report) == pytest.approx((100, 10))
    assert "cannot be true" in warnings_of(report)


def test_a_clock_set_back_is_refused_and_swapped_rows_are_sorted(machine):
    back = [(second, 10) for second in (0, 1, 2, 3, 4, 5, 4, 5, 6, 7, 8)]
    assert "goes back" in machine.kerjoule("report", *power(machine, back), status=2).stderr
    swapped = [(second, 10) for second in (0, 1, 2, 3, 5, 4, 6, 7, 8, 9, 10)]
    assert total(machine.report(*power(machine, swapped))) == pytest.approx((100, 10))


def test_consecutive_files_without_dates_are_joined(machine):
    later = power(machine, [(11 + second, 10) for second in range(11)], "later.csv")
    assert total(machine.report(*power(machine, STEADY), *later)) == pytest.approx((210, 21))


def test_two_logs_of_one_device_count_once_and_others_are_added_with_a_warning(machine):
    first = power(machine, STEADY)
    counter = log(machine, "counter.csv", "time_s,energy_j", [(t, 10 * t) for t in range(11)])
    for second in power(machine, STEADY, "copy.csv"), counter:
        assert total(machine.report(*first, *second)) == pytest.approx((100, 10))
    report = machine.report(*first, *power(machine, [(t, 30) for t in range(11)], "other.csv"))
    assert total(report) == pytest.approx((400, 10))
    assert "they are added" in warnings_of(report)


@pytest.mark.parametrize("device", ["1", "cuda:1"])
def test_a_kernel_gets_only_its_own_column(machine, device):
    rows = [(step / 10, 50, 100 if 20 <= step < 70 else 20) for step in range(101)]
    cards = log(machine, "cards.csv", "time_s,gpu0_w,gpu1_w", rows)
    named = log(machine, "kernels.csv", "name,start_s,end_s,device", [("k", 2, 7, device)])
    assert watts(machine.report(*cards, *named)["kernels"][0]) == pytest.approx(100, rel=0.03)
    report = machine.report(*cards, *log(machine, "bare.csv", "name,start_s,end_s", [("k", 2, 7)]))
    assert by_name(report["kernels"])["k"]["energy_j"] is None
    assert "--sensor" in warnings_of(report)
    chosen = machine.report(*cards, "--kernels", "bare.csv", "--sensor", "gpu1_w")
    assert watts(chosen["kernels"][0]) == pytest.approx(100, rel=0.03)
    assert "gpu7" in machine.kerjoule("report", *cards, "--sensor", "gpu7", status=2).stderr


@pytest.mark.parametrize("late_s", [-1, 3.3])
def test_a_few_long_kernels_place_a_log_by_their_levels(machine, late_s):
    kernels = [("a", 6, 8, 200), ("b", 8, 10, 300), ("c", 10, 13, 100)]

    def drawn(time):
        return next((watts for _, start, end, watts in kernels if start <= time < end), 50)

    rows = [(step / 50 + late_s, drawn(step / 50) + step * 7 % 5 / 5) for step in range(1000)]
    launches = log(machine, "kernels.csv", "name,start_s,end_s", [row[:3] for row in kernels])
    found = by_name(machine.report(*power(machine, rows), *launches)["kernels"])
    for name, _, _, true_w in kernels:
        assert watts(found[name]) == pytest.approx(true_w, rel=0.03)


def test_a_true_burst_of_kilowatts_is_kept(machine):
    rows = [(step / 10, 6000 + step % 3 if 500 <= step < 520 else 100) for step in range(1001)]
    assert total(machine.report(*power(machine, rows))) == pytest.approx((21800, 100), rel=1e-3)
