"""Findings and spreads from saved logs. The two folders hold recordings of an H200."""

import random
from pathlib import Path

import pytest

HERE = Path(__file__).parent
GADGET = {
    "package": "Processor Power_0(Watt)",
    "cores": "IA Power_0(Watt)",
    "temperature": "Package Temperature_0(C)",
    "hot": "Package Hot_0",
    "limit": "Package Power Limit_0(Watt)",
    "granted": "GT Frequency(MHz)",
    "requested": "GT Requsted Frequency(MHz)",
    "load": "GT Utilization(%)",
}
SMI = {
    "power": "power.draw [W]",
    "limit": "power.limit [W]",
    "default": "power.default_limit [W]",
    "clock": "clocks.current.sm [MHz]",
    "maximum": "clocks.max.sm [MHz]",
    "temperature": "temperature.gpu",
    "reasons": "clocks_event_reasons.active",
}
CALM_IRIS = {"package": 14, "cores": 3, "temperature": 70, "hot": 0, "limit": 28}
CALM_CARD = {"power": 400, "limit": 700, "default": 700, "clock": 1980, "maximum": 1980}


def causes(report):
    return [finding["cause"] for finding in report["findings"]]


def recorded(case):
    files = [HERE / case / name for name in ("power.csv", "state.csv", "kernels.csv")]
    return "--power", files[0], "--power", files[1], "--kernels", files[2]


def log(machine, headings, columns, time="time_s"):
    """Six seconds at 50 Hz. A column is a constant, or a function of the time."""
    lines = [",".join([time, *(headings[name] for name in columns)])]
    for row in range(301):
        values = [value(row / 50) if callable(value) else value for value in columns.values()]
        lines.append(",".join(map(str, [row / 50, *values])))
    (machine.folder / "log.csv").write_text("\n".join(lines) + "\n")
    return "--power", "log.csv"


def gadget(machine, **columns):
    return machine.report(*log(machine, GADGET, CALM_IRIS | columns, "Elapsed Time (sec)"))


def card(machine, duration_ms=lambda _: 5, name="blur", pause_ms=0, **columns):
    """A kernel runs for five seconds; its duration is a function of the time."""
    lines, now = ["name,start_s,end_s"], 0.5
    while now < 5.5:
        end = now + duration_ms(now) / 1e3
        lines.append(f"{name},{now:.7f},{end:.7f}")
        now = end + pause_ms / 1e3 + 1e-5
    (machine.folder / "kernels.csv").write_text("\n".join(lines) + "\n")
    return machine.report(*log(machine, SMI, CALM_CARD | columns), "--kernels", "kernels.csv")


def test_a_real_kernel_at_the_power_cap(machine):
    report = machine.report(*recorded("power-capped"))
    [finding] = report["findings"]
    assert (finding["cause"], finding["reported"]) == ("power_cap", True)
    assert finding["share"] > 0.9
    assert finding["power_w"] == pytest.approx(700, rel=0.05)
    [kernel] = report["kernels"]
    assert 1830e6 < kernel["clock_hz"] < 1890e6
    assert kernel["throttled_share"] > 0.9
    assert kernel["spread"]["clock_share"] > 0.3
    table = machine.kerjoule("report", *recorded("power-capped")).stdout
    assert "was held by its power cap" in table
    assert "clock explains" in table
    assert max(map(len, table.splitlines())) <= 100


def test_real_training_at_full_speed_gets_no_finding(machine):
    report = machine.report(*recorded("training"))
    assert report["findings"] == []
    spread = report["kernels"][0]["spread"]
    assert spread["p90_s"] > 2 * spread["p10_s"]
    assert spread["pattern_share"] > 0.9
    assert "clock" not in machine.kerjoule("report", *recorded("training")).stdout


def test_without_a_clock_nothing_is_claimed(machine):
    power, kernels = recorded("power-capped")[:2], recorded("power-capped")[4:]
    report = machine.report(*power, *kernels)
    assert report["findings"] == []
    [kernel] = report["kernels"]
    assert (
        kernel["clock_hz"] is kernel["throttled_share"] is kernel["spread"]["clock_share"] is None
    )


@pytest.mark.parametrize(
    "columns, expected",
    [
        ({"reasons": "0x0"}, []),
        ({"reasons": "0x0", "clock": 1700}, []),
        ({"reasons": "0x4"}, []),
        ({"reasons": "0x4", "clock": 1500, "power": 695}, ["power_cap"]),
        ({"reasons": "0x4", "clock": 1200, "limit": 400}, ["lowered_power_limit"]),
        ({"reasons": "0x20", "clock": 1500, "temperature": 88}, ["heat"]),
        ({"reasons": "0x80", "clock": 500}, ["current"]),
        ({"reasons": "0x2", "clock": 1095}, ["clock_limit"]),
        ({"reasons": "0x8", "clock": 990}, ["refused"]),
        ({"reasons": "0x0", "clock": 990}, ["low_clock"]),
        ({"clock": 1500, "power": 695}, ["power_cap"]),
        ({"clock": 1500, "temperature": 90}, ["heat"]),
        ({"clock": 600, "pause_ms": 30}, ["short_bursts"]),
    ],
)
def test_each_cause_on_a_card(machine, columns, expected):
    report = card(machine, **columns)
    assert causes(report) == expected
    for finding in report["findings"]:
        assert f"{columns['clock']} MHz" in finding["evidence"]
        assert finding["next_step"].endswith(".")


def test_two_causes_in_one_run_come_by_weight(machine):
    report = card(machine, clock=1500, reasons=lambda t: "0x4" if t < 2 else "0x20")
    assert causes(report) == ["heat", "power_cap"]
    assert report["findings"][1]["share"] == pytest.approx(0.3, abs=0.01)


def swinging_mhz(time_s):
    return 1980 if int(2 * time_s) % 2 else 1635


def test_jitter_that_follows_the_clock(machine):
    report = card(machine, lambda t: 5.2 * 1980 / swinging_mhz(t), clock=swinging_mhz)
    assert causes(report) == ["clock_jitter"]
    assert report["kernels"][0]["spread"]["clock_share"] > 0.85


def test_jitter_beside_a_clock_that_changes_on_its_own(machine):
    chance = random.Random(1)
    report = card(machine, lambda _: chance.choice([5.2, 6.3]), clock=swinging_mhz)
    assert causes(report) == ["other_jitter"]
    spread = report["kernels"][0]["spread"]
    assert (spread["p10_s"], spread["p90_s"]) == pytest.approx((5.2e-3, 6.3e-3), rel=1e-3)
    assert spread["clock_share"] < 0.05


def test_a_clock_too_restless_to_follow_is_not_ruled_out(machine):
    chance = random.Random(1)
    report = card(
        machine, lambda _: chance.choice([5.2, 6.3]), clock=lambda _: chance.randint(1600, 1980)
    )
    assert causes(report) == []


def test_a_loop_of_different_work_is_not_jitter(machine):
    lengths = iter([2, 2, 7, 3, 7, 2, 5] * 1000)
    assert causes(card(machine, lambda _: next(lengths))) == []


def test_warm_up_is_set_apart(machine):
    lengths = iter([90, 20, 8] + [5] * 2000)
    report = card(machine, lambda _: next(lengths))
    spread = report["kernels"][0]["spread"]
    assert (spread["warm_up_launches"], spread["first_s"]) == (3, pytest.approx(0.09))
    assert spread["longest_s"] == pytest.approx(0.005, rel=1e-3)
    assert spread["launches"] == report["kernels"][0]["launches"] - 3
    assert causes(report) == []


def sometimes(usual, rare):
    return lambda t: rare if t < 0.2 else usual


@pytest.mark.parametrize(
    "columns, expected",
    [
        ({"granted": 1275, "requested": 1275}, []),
        ({"granted": sometimes(200, 1275), "requested": sometimes(200, 1275)}, []),
        ({"granted": sometimes(0, 800), "requested": 1275}, []),
        ({"granted": 800, "requested": 1275, "package": 27.8, "cores": 17}, ["cpu_budget"]),
        ({"granted": 800, "requested": 1275, "package": 27.8}, ["power_cap"]),
        ({"granted": 800, "requested": 1275, "temperature": 99, "hot": 1}, ["heat"]),
        ({"granted": 800, "requested": 1275}, ["refused"]),
        (
            {"granted": sometimes(800, 1275), "requested": sometimes(800, 1275), "load": 35},
            ["short_bursts"],
        ),
    ],
)
def test_a_power_gadget_log_alone(machine, columns, expected):
    report = gadget(machine, **columns)
    assert causes(report) == expected
    assert all("800 MHz" in finding["evidence"] for finding in report["findings"])


def test_only_the_throttled_card_of_a_log_is_named(machine):
    lines = ["time_s, index, power.draw [W], clocks.sm [MHz], clocks_event_reasons.active"]
    for second in range(10):
        lines += [f"{second}, 0, 400, 1980, 0x0", f"{second}, 1, 400, 1200, 0x20"]
    (machine.folder / "log.csv").write_text("\n".join(lines) + "\n")
    [finding] = machine.report("--power", "log.csv")["findings"]
    assert (finding["cause"], finding["device"]) == ("heat", "GPU 1")


def test_a_desktop_that_saves_power_gets_no_finding(machine):
    columns = {"power": 30, "clock": sometimes(850, 2500), "load": 32}
    assert (
        causes(machine.report(*log(machine, SMI | {"load": "utilization.gpu [%]"}, columns))) == []
    )
