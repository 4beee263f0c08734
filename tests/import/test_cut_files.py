"""A killed writer leaves no false value, and a file that only lacks its last line end is whole."""

import random
from pathlib import Path

import pytest
from conftest import warnings_of

SAMPLES = Path(__file__).parent / "samples"
POWER = "time_s,power_w\n0,100\n30,100\n"


def table(header, row):
    return header + "\n" + "".join(row(i) + "\n" for i in range(1, 14))


LOGS = {
    "decimals": table("time_s,power_w", lambda i: f"{i},{120 + i % 3 * 1.25:.2f}"),
    "whole numbers": table("time_s,power_mw", lambda i: f"{i},{120000 + i % 3 * 70000}"),
    "units": table("time_s,power", lambda i: f"{i},{1200 + i % 3 * 1.25:g} mW"),
    "exponents": table("time_s,power_w", lambda i: f"{i},{120 + i % 3:.2e}"),
    "counter": table("time_s,energy_uj", lambda i: f"{i},{(i - 1) * 83456789}"),
    "stamp": table("power_w,time_s", lambda i: f"100,{1711360800 + i / 8:.3f}"),
    "date": table("power_w;time", lambda i: f"100,5;2024-03-25 10:00:{i + 10}"),
    "middle column": table("time_s,power_w,gpu_temp_c", lambda i: f"{i},{12 + i % 3 * 55},55"),
    "sensor": table("time_s,power_w,rail", lambda i: f"{(i - 1) // 2},{i % 2 + 5},in{i % 2}"),
    "quotes": table('"time_s","power_w"', lambda i: f'"{i}","{120 + i % 3}"'),
}
KERNELS = {
    "ends": table("name,start_s,end_s", lambda i: f"gemm,{i:.3f},{i + 0.5 + i % 2 / 40:.3f}"),
    "nanoseconds": table("name,start_ns,end_ns", lambda i: f"gemm,{i}000000000,{i}525000000"),
    "durations": table("name,start_s,duration_us", lambda i: f"gemm,{i},{2500 + i % 3}"),
    "names": table("start_s,end_s,name", lambda i: f"{i},{i}.5,gemm"),
    "devices": table("name,start_s,end_s,device", lambda i: f"gemm,{i},{i}.5,cuda:0"),
}


def report_on(machine, text, kernels=False):
    (machine.folder / "file").write_text(text)
    (machine.folder / "log").write_text(POWER)
    return machine.report(*(["--power", "log", "--kernels"] if kernels else ["--power"]), "file")


def figures(report):
    return report["total"], report["kernels"], [row["name"] for row in report["sensors"]]


@pytest.mark.parametrize("name", [*LOGS, *KERNELS])
def test_last_row_is_used_whole_or_not_at_all(machine, name):
    text, kernels = (LOGS | KERNELS)[name], name in KERNELS
    row_start = text.rindex("\n", 0, -1) + 1
    whole = report_on(machine, text, kernels)
    without = report_on(machine, text[:row_start], kernels)
    assert report_on(machine, text[:-1], kernels) == whole
    for end in range(row_start + 1, len(text) - 1):
        cut = report_on(machine, text[:end], kernels)
        assert figures(cut) in (figures(without), figures(whole)), text[row_start:end]


def test_cut_row_is_named(machine):
    report = report_on(machine, "time_s,power_w\n0,123.45\n1,123.45\n2,12")
    assert report["total"]["duration_s"] == 1
    assert "file, line 4: the file breaks off" in warnings_of(report)


@pytest.mark.parametrize("sample", ["tegrastats.txt", "nvidia-smi.csv"])
def test_sample_cut_in_its_last_line(machine, sample):
    text = (SAMPLES / sample).read_text()
    row_start = text.rindex("\n", 0, -1) + 1
    allowed = [figures(report_on(machine, part)) for part in (text, text[:row_start])]
    for end in range(len(text) - 40, len(text), 3):
        if not text[:end].rstrip().endswith(","):
            assert figures(report_on(machine, text[:end])) in allowed, text[row_start:end]


@pytest.mark.parametrize(
    "ending", ["2,60", "2,0", "2,300", "2,299.5", "2,N/A", "2,", "2,301\nTotal", "2,301\n# done"]
)
def test_typed_file_is_whole(machine, ending):
    text = "time_s,power_w\n0,300.25\n1,310.75\n" + ending
    assert report_on(machine, text) == report_on(machine, text + "\n")


@pytest.mark.parametrize("seed", range(20))
def test_spreadsheet_without_final_zeros_is_whole(machine, seed):
    draw = random.Random(seed)
    rows = (f"\n{i},{round(draw.uniform(40, 300), 2):g}" for i in range(draw.randint(3, 80)))
    text = "time_s,power_w" + "".join(rows)
    assert report_on(machine, text) == report_on(machine, text + "\n")
