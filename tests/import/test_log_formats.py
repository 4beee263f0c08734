"""Each tool's log gives the right energy, with each joule counted once."""

import re
from pathlib import Path

import pytest
from conftest import by_name, warnings_of
from pytest import approx

SAMPLES = Path(__file__).parent / "samples"

COUNTED = {
    "nvidia-smi.csv": {"power.draw [W] (GPU 0)": 150, "power.draw [W] (GPU 1)": 900},
    "nvidia-smi-dmon.txt": {"pwr [W] (GPU 0)": 150, "pwr [W] (GPU 1)": 450},
    "power-gadget.csv": {"Processor Power_0(Watt)": 40, "DRAM Power_0(Watt)": 2},
    "pcm.csv": {"Proc Energy (Joules)": 460, "DRAM Energy (Joules)": 80},
    "hwinfo.csv": {"CPU Package Power [W]": 243, "GPU Power [W]": 1200},
    "pmt.log": {"package-0": 150, "dram": 12},
    "ptdaemon.txt": {"Watts": 900},
    "tegrastats.txt": {"VDD_IN": 24},
    "powermetrics-apple.txt": {"Combined Power (CPU + GPU + ANE)": 6.02},
    "powermetrics-intel.txt": {"Intel energy model derived package power (CPUs+GT+SA)": 37.5},
    "shunt.csv": {"Bus voltage [V] * Current [mA]": 13.5},
}


def counted(report):
    return {row["name"]: row["energy_j"] for row in report["sensors"] if row["counted"]}


def report_on(machine, text, *options):
    (machine.folder / "log").write_text(text)
    return machine.report("--power", "log", *options)


@pytest.mark.parametrize("name", COUNTED)
def test_sample(machine, name):
    assert counted(machine.report("--power", SAMPLES / name)) == approx(COUNTED[name])


@pytest.mark.parametrize(
    "name", ["nvidia-smi.csv", "power-gadget.csv", "pcm.csv", "hwinfo.csv", "ptdaemon.txt"]
)
def test_sample_saved_again_by_a_german_spreadsheet(machine, name):
    text = (SAMPLES / name).read_text().replace(",", ";")
    text = re.sub(r"(?<=[; ])(-?\d+)\.(\d+)(?=[; \n])", r"\1,\2", text)
    text = "\ufeffMessung vom Montag;;\r\n;;\r\n" + text.replace("\n", "\r\n")
    assert counted(report_on(machine, text)) == approx(COUNTED[name])


def test_parts_are_listed_but_not_counted(machine):
    sensors = by_name(machine.report("--power", SAMPLES / "power-gadget.csv")["sensors"])
    assert sensors["GT Power_0(Watt)"]["energy_j"] == approx(10)
    assert sensors["GT Power_0(Watt)"]["scope"] == "gpu"
    assert sensors["Cumulative Processor Energy_0(Joules)"]["energy_j"] == approx(40)
    assert not any("PL" in name for name in sensors)


def test_power_gadget_columns_that_contradict_each_other_give_no_figure(machine):
    report = report_on(
        machine, (SAMPLES / "power-gadget.csv").read_text().replace(",   1.000,", ",  70.000,")
    )
    assert "DRAM Power_0(Watt)" not in counted(report)
    assert "neither is sound" in warnings_of(report)


def nvidia_smi_rows(*cards):
    return "".join(
        f"2024/03/25 10:00:0{second}.{100 + 4 * index}, {card.format(second)}\n"
        for second in range(5)
        for index, card in enumerate(cards)
    )


@pytest.mark.parametrize(
    "text",
    [
        "timestamp, power.draw [W]\n" + nvidia_smi_rows("50.00 W", "300.00 W"),
        "timestamp, name, power.draw [W]\n" + nvidia_smi_rows("Card X, 50.00", "Card X, 300.00"),
        nvidia_smi_rows("0, 5 %, 50.00 W", "1, 5 %, 300.00 W"),
    ],
)
def test_cards_without_an_index_are_told_apart(machine, text):
    assert sorted(counted(report_on(machine, text)).values()) == approx([200, 1200])


def test_limit_without_a_header_is_no_reading(machine):
    report = report_on(machine, nvidia_smi_rows("300.00 W, 5{}.00 W"))
    assert counted(report) == approx({"column 3": 208})


def test_kernels_are_tied_to_their_card(machine):
    (machine.folder / "k.csv").write_text("name,start_s,end_s,device\nk,0.5,2.5,0000:AF:00.0\n")
    report = machine.report(
        "--power", SAMPLES / "nvidia-smi.csv", "--kernels", "k.csv", "--offset", 0
    )
    assert list(counted(report)) == ["power.draw [W] (GPU 1)"]


def test_kernels_are_tied_to_their_card_by_its_index(machine):
    (machine.folder / "k.csv").write_text("name,start_s,end_s,device\nk,0.5,2.5,1\n")
    report = machine.report(
        "--power", SAMPLES / "nvidia-smi-dmon.txt", "--kernels", "k.csv", "--offset", 0
    )
    assert list(counted(report)) == ["pwr [W] (GPU 1)"]


def test_tegrastats_without_stamps_needs_the_interval(machine):
    line = "RAM 1/2MB (lfb 1x4MB) IRAM 0/252kB(lfb 252kB) POM_5V_IN 4000/3000 POM_5V_GPU 900/800\n"
    (machine.folder / "log").write_text(line * 11)
    assert "--interval" in machine.kerjoule("report", "--power", "log", status=2).stderr
    assert counted(machine.report("--power", "log", "--interval", 0.1)) == approx({"POM_5V_IN": 4})


def test_column_picks_a_rail(machine):
    report = machine.report("--power", SAMPLES / "tegrastats.txt", "--column", "vdd_soc")
    assert counted(report) == approx({"VDD_SOC": 4.5})


def test_pause_in_powermetrics_is_left_out(machine):
    text = (SAMPLES / "powermetrics-intel.txt").read_text().replace("10:00:02", "10:00:07")
    report = report_on(machine, text)
    assert report["total"]["energy_j"] == approx(37.5)
    assert "paused" in warnings_of(report)


def test_early_pmt(machine):
    report = report_on(
        machine, 'S 0 20.000 5.000\nS 1 20.000 5.000\nM 1.5 0 "a"\nS 2 20.000 5.000\n'
    )
    assert report["total"]["energy_j"] == approx(40)
