"""Tables whose total is easily wrong by a factor."""

import pytest
from conftest import warnings_of
from pytest import approx


def report_on(machine, header, *rows):
    """Each row is repeated for eleven seconds, with the second in front."""
    lines = [f"{second},{row}" for second in range(11) for row in rows]
    (machine.folder / "log").write_text("\n".join([f"time_s,{header}", *lines, ""]))
    return machine.report("--power", "log")


@pytest.mark.parametrize(
    "header", ["psu1_power_w,psu2_power_w", "node9_w,node10_w", "PSU A (W),PSU B (W)"]
)
def test_numbered_columns_of_whole_systems_add_up(machine, header):
    assert report_on(machine, header, "200,300")["total"]["energy_j"] == approx(5000)


def test_two_views_of_one_system_count_once_and_their_difference_is_told(machine):
    report = report_on(machine, "wall_w,platform_w", "300,200")
    assert report["total"]["energy_j"] == approx(3000)
    assert "Two sources disagree" in warnings_of(report)


@pytest.mark.parametrize("key", ["uuid", "idx", "local_rank", "cpu", "node", "socket", "outlet"])
def test_a_column_that_takes_turns_within_each_stamp_names_the_sensor(machine, key):
    report = report_on(machine, f"{key},power_w", "0,50", "1,60")
    assert report["total"]["energy_j"] == approx(1100)
    if key in ("cpu", "node", "socket"):
        assert report["sensors"][0]["name"] == f"power_w ({key} 0)"


def test_rows_of_named_hosts_add_up(machine):
    report = report_on(machine, "host,node_power_w", "ash,50", "elm,60")
    assert report["total"]["energy_j"] == approx(1100)


def test_a_column_that_counts_the_samples_of_a_second_names_no_sensor(machine):
    total = report_on(machine, "sample,power_w", "0,50", "1,50")["total"]
    assert total["energy_j"] / total["duration_s"] == approx(50)


def test_energy_that_only_falls_is_a_batterys_charge(machine):
    rows = "".join(f"{36 * i},{50 - i / 10:.1f}\n" for i in range(11))
    (machine.folder / "log").write_text("time_s,energy_wh\n" + rows)
    report = machine.report("--power", "log")
    assert report["total"]["energy_j"] == approx(3600)
    assert "charge left in a battery" in warnings_of(report)
