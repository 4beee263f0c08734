"""Home-made tables, as people and spreadsheets write them."""

import subprocess

import pytest
from conftest import by_name, warnings_of
from pytest import approx


def report_on(machine, text, *options):
    (machine.folder / "log").write_text(text, newline="")
    return machine.report("--power", "log", *options)


def refusal(machine, text, *options):
    (machine.folder / "log").write_text(text)
    return machine.kerjoule("report", "--power", "log", *options, status=2).stderr


# Each is 1000 W, 1500 W and 2000 W a second apart, or the same in other terms.
SPELLINGS = {
    "plain": "time_s,power_w\n0,1000\n1,1500\n2,2000\n",
    "old Mac line ends": "time_s,power_w\r0,1000\r1,1500\r2,2000",
    "title and totals": "My run,\nRate,1\n,\ntime_s,power_w\n0,1000\n\n1,1500\n2,2000\n"
    "Total,4500\n,\n",
    "comments": "# time, power of run 3\n# t_s\tP_W\n0\t1000\n# warm\n1\t1500\n2\t2000\n",
    "units below": "time,power\n(ms),(kW)\n0,1\n1000,1.5\n2000,2\n",
    "dash among the units": "timestamp,power\n-,W\n10:00:00,1000\n10:00:01,1500\n10:00:02,2000\n",
    "units in the cells": "time,power\n0 s,1 kW\n1000 ms,1500 W\n2 s,2000000 mW\n",
    "camel case, reversed": "PowerMW,TimeMs\n1e6,0\n1.5e6,1000\n2E+06,2000\n",
    "micro sign": "t [µs],P [µW]\n0,1e9\n1000000,1.5e9\n2000000,2e9\n",
    "thousands commas": 'time_s,power_w\n0.0,"1,000.0"\n1.0,"1,500"\n2.0,"2,000"\n',
    "thousands points": "time_s;power_w\n0;1.000,0\n1;1.500\n2;2\u00a0000,0\n",
    "three decimals": "time_s;power_kw\n0;1,000\n1;1,500\n2;2,000\n",
    "blanks": "time (s)   power (W)\n0   1000\n1   1500\n2   2000\n",
    "blanks in a stamp": "time power\n2024-03-05 10:00:00 1000 W\n"
    "2024-03-05 10:00:01 1500 W\n2024-03-05 10:00:02 2000 W\n",
    "bars": "| time_s | power_w |\n|---|---|\n| 0 | 1000 |\n| 1 | 1500 |\n| 2 | 2000 |\n",
    "title but no header": "Card A, run 3\n10:00:00,5 %,1500 W\n10:00:02,5 %,1500 W\n",
    "newest first": "time_s,power_w\n2,2000\n1,1500\n0,1000\n",
    "header again": "time_s,power_w\n0,1000\ntime_s,power_w\n1,1500\n2,2000\n",
    "row numbers": ",index,time_s,power_w\n0,0,0,1000\n1,1,1,1500\n2,2,2,2000\n",
    "cut off": "time_s,power_w\n0,1000\n1,1500\n2,2000\n3",
    "nanoseconds": "timestamp,watts\n1711360800000000001,1000\n1711360801000000001,1500\n"
    "1711360802000000001,2000\n",
    "counter": "time_s,energy_uj\n0,7e9\n1,8.25e9\n2,10e9\n",
    "watt hours": "time_s,Energy (Wh)\n0,0\n1,0.34722222\n2,0.83333333\n",
    "counter beside power": "time_s,gpu_power_w,total_energy_j\n0,1000,0\n1,1500,1250\n"
    "2,2000,3000\n",
    "volts and amps": "t (s),U (V),I (A)\n0,50,20\n1,50,30\n2,40,50\n",
    "battery": "time_s,voltage_uv,current_ua\n0,5e7,-2e7\n1,5e7,-3e7\n2,4e7,-5e7\n",
    "limit and peak": "time_s,power_w,power_limit_w,max_power_w\n0,1000,3000,1100\n"
    "1,1500,3000,1600\n2,2000,3000,2100\n",
    "parts and total": "time_s,cpu_w,gpu_w,total_w\n0,100,800,1000\n1,100,1300,1500\n"
    "2,100,1800,2000\n",
    "parts and their sum": "time_s,x_w,y_w,z_w\n0,100,900,1000\n1,100,1400,1500\n2,100,1900,2000\n",
    "a sum by chance": "time_s,x_w,y_w,z_w\n0,250,350,400\n2,1250,350,400\n",
    "parts that fill a package": "time_s,package_w,cpu_w,gpu_w,dram_w\n"
    "0,1500,400,900,150\n2,1500,900,400,150\n",
    "a card beside a package": "time_s,package_w,cpu_w,gpu_w\n0,900,800,600\n2,900,800,600\n",
    "two channels": "time_s,power_a (W),power_c (W)\n0,500,500\n1,750,750\n2,1000,1000\n",
    "a row for each sensor": "time_s,domain,power_w\n0,package,1000\n0,core,9\n"
    "1,package,1500\n1,core,9\n2,package,2000\n2,core,9\n",
    "a load is no sensor": "time_s,gpu,power_w\n0,0,1000\n1,99,1500\n2,0,2000\n",
    "a device's watts are no key": "time_s,gpu_w\n0,1500\n1,1500\n2,1500\n",
    "other times": "cpu_time_s,timestamp,power_w\n0,1711360800,1500\n9,1711360802,1500\n",
    "no unit needed": "time_s,power_w,energy,voltage\n0,1500,0,5000\n2,1500,7,5000\n",
    "a unit for each row": "time_s,power,unit\n0,1,kW\n1,1500,W\n2,2,kW\n",
    "a row for each metric": "time_s,metric,value\n"
    + "".join(f"{t},power_w,1500\n{t},temp_c,50\n{t},power_limit_w,3000\n" for t in range(3)),
    "hosts and their cards": "time_s,host,gpu,power_w\n"
    + "".join(f"{t},a,0,100\n{t},a,1,300\n{t},b,0,500\n{t},b,1,600\n" for t in range(3)),
    "when the run began": "began,time,power_w\n09:00:00,10:00:00,1500\n09:00:00,10:00:02,1500\n",
    "when the count began": "began,time_s,power_w\n09:00:00,0,1500\n09:00:00,2,1500\n",
    "digits for date and time": "date,time,power_w\n20240305,105959,1500\n20240305,110001,1500\n",
    "a count that spells a date": "time_ns,power_w\n20240305100000,1500\n20242305100000,1500\n",
    "minutes and seconds": "Time (mm:ss),power_w\n00:59,1500\n01:01,1500\n",
    "power factors": "time_s,L1 U (V),L1 I (A),L1 PF,L2 U (V),L2 I (A),L2 PF\n"
    "0,200,10,0.5,100,20,0.25\n2,200,10,0.5,100,20,0.25\n",
    "numbered supplies": "time_s,V1 (V),I1 (A),V2 (V),I2 (A)\n0,50,20,25,20\n2,50,20,25,20\n",
    "both sides of a supply": "time_s,input_w,output_w\n0,1500,1300\n2,1500,1300\n",
    "a moving average": "time_s,Power (W),Moving average (W)\n0,1000,900\n2,2000,1200\n",
    "kilowatt hours in two words": "time_s,Energy (kW h)\n0,0\n2,0.00083333333\n",
    "remarks": "time_s,power_w\n0,1000,start\n1,1500 # warm\n2,2000\n",
    "a summary beside": "time_s,power_w,,,\n0,1000,,Mean,1500\n1,1500,,Sum,4500\n2,2000,,,\n",
    "phases are no sensors": "time_s,name,power_w\n0,idle,1000\n1,idle,1500\n2,load,2000\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling(machine, name):
    assert report_on(machine, SPELLINGS[name])["total"]["energy_j"] == approx(3000)


@pytest.mark.parametrize(
    "stamps",
    [
        "2024-02-29T23:59:59Z|2024-03-01T00:00:00Z|2024-03-01T01:00:01+01:00",
        "31.12.2024 23:59:59,5|1.1.2025 00:00:00,5|1.1.2025 00:00:01,5",
        "3/5/2024 11:59:59 PM|3/6/2024 12:00:00 AM|3/6/2024 12:00:01 AM",
        "05/03/24 23:59:59|06/03/24 00:00:00|06/03/24 00:00:01",
        "5 Mar 2024 10:00:00|5 Mar 2024 10:00:01|5 Mar 2024 10:00:02",
        "March 5, 2024 10:00:00|March 5, 2024 10:00:01|March 5, 2024 10:00:02",
        "Tue Mar  5 10:00:00 CET 2024|Tue Mar  5 10:00:01 CET 2024|Tue Mar  5 10:00:02 CET 2024",
        "23:59:59.5|00:00:00.5|00:00:01.5",
        "20240305105959|20240305110000|20240305110001",
        "20240305T105959.5Z|20240305T110000.5Z|20240305T110001.5Z",
        "05/Mar/2024:10:00:00 +0100|05/Mar/2024:10:00:01 +0100|05/Mar/2024:10:00:02 +0100",
        "Mar  5 23:59:59|Mar  6 00:00:00|Mar  6 00:00:01",
        "11:59:59\u202fa.m.|12:00:00\u202fp.m.|12:00:01\u202fp.m.",
        "|".join(f"Tue Mar 05 2024 10:00:0{i} GMT+0100 (Central European Time)" for i in range(3)),
        "0 days 23:59:59|1 days 00:00:00|1 day, 0:00:01",
        "59:59.5|00:00.5|00:01.5",
        "2024-10-27 02:59:58|2024-10-27 02:59:59|2024-10-27 02:00:00",
        "2024-03-31 01:59:58|2024-03-31 01:59:59|2024-03-31 03:00:00",
    ],
)
def test_stamps_a_second_apart(machine, stamps):
    rows = "".join(f'"{stamp}",10\n' for stamp in stamps.split("|"))
    total = report_on(machine, "time,power_w\n" + rows)["total"]
    assert (total["energy_j"], total["duration_s"]) == approx((20, 2))


def test_placeholders_are_missing_values(machine):
    report = report_on(machine, "time_s,power_w\n0,17.0\n1,N/A\n2,[Not Supported]\n3,17.0\n")
    assert report["total"]["energy_j"] == approx(51)
    assert "2 " in warnings_of(report)


@pytest.mark.parametrize("header", ["time_s;power_w\n", ""])
def test_decimal_commas(machine, header):
    total = report_on(machine, header + "0,5;12,5\n1,5;12,5\n")["total"]
    assert (total["energy_j"], total["duration_s"]) == approx((12.5, 1))


def test_whole_seconds_are_shared_among_their_rows(machine):
    rows = "".join(f"{1711360800 + tick // 4},{10 * (tick % 2)}\n" for tick in range(2, 15))
    total = report_on(machine, "time,power_w\n" + rows)["total"]
    assert (total["energy_j"], total["duration_s"]) == approx((15, 3))


def test_energy_of_each_row(machine):
    rows = "".join(f"{second},{5 + second % 2}\n" for second in range(1, 11))
    report = report_on(machine, "time_s,energy_j\n" + rows)
    assert report["total"]["energy_j"] == approx(55)
    assert "energy of each row" in warnings_of(report)


def test_energy_of_each_row_is_known_by_the_power_beside_it(machine):
    rows = "".join(f"{second},{100 + second},{100 + second}\n" for second in range(1, 11))
    assert report_on(machine, "time_s,power_w,energy_j\n" + rows)["total"]["energy_j"] == 1055


def test_one_garbled_value_is_named(machine):
    rows = "".join(f"{second},{'1.0.1' if second == 7 else 10}\n" for second in range(41))
    report = report_on(machine, "time_s,power_w\n" + rows)
    assert report["total"]["energy_j"] == approx(400)
    assert '"1.0.1" on line 9' in warnings_of(report)


@pytest.mark.parametrize(
    ("text", "named", "options", "energy_j"),
    [
        ("time_s,power\n0,5000\n1,5200\n", ["line 3", "5200", "--unit"], ["--unit", "mW"], 5.1),
        ("time_s,energy\n0,0\n1,9\n", ["line 3", '"9"', "--unit"], ["--unit", "J"], 9),
        (
            "time,power_w\n0,5\n100,5\n",
            ["line 3", "100", "--time-unit"],
            ["--time-unit", "ms"],
            0.5,
        ),
        ("time,power_w\n10:30,5\n10:31,5\n", ["line 2", "10:30"], ["--time-unit", "s"], 5),
        ("time,power_w\n10:30,5\n10:31,5\n", ["--time-unit"], ["--time-unit", "min"], 300),
        ("time_s,x,y\n0,1,2\n1,1,2\n", ['"x", "y"', "--column"], ["--column", "y"], 2),
        ("time_s,x,y\n0,3,2\n1,3,2\n", ["--column"], ["--column", "3", "--unit", "kW"], 2000),
        ("n,power_w\n0,5\n1,5\n", ["--time-column"], ["--time-column", "n"], 5),
        ("n,power_w\n0,5\n1,5\n", ["--interval"], ["--interval", "0.5"], 2.5),
        ("time_s,voltage,current\n0,5000,900\n1,5000,900\n", ["--unit"], ["--unit", "mV,mA"], 4.5),
        (
            "date,power_w\n01/02/2024 10:00,1\n01/04/2024 10:00,1\n",
            ["line 3", "01/04/2024", "--date-order"],
            ["--date-order", "mdy"],
            2 * 86400,
        ),
    ],
)
def test_ambiguity_is_named_and_an_option_settles_it(machine, text, named, options, energy_j):
    message = refusal(machine, text)
    assert all(part in message for part in named), message
    assert report_on(machine, text, *options)["total"]["energy_j"] == approx(energy_j)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "empty"),
        ("time_s,power_w\n", "no rows"),
        ("time_s,temperature_c,fan\n0,40,1\n1,41,1\n", '"time_s", "temperature_c", "fan"'),
        ("time_s,power_w\n0,N/A\n1,N/A\n", "placeholders"),
        ("time_s,power_w\n0,about 5\n1,5\n", 'line 2: "about 5"'),
        ("time_s,power_w\n0,5\n1,5\n2,5\n3,5\n0,5\n1,5\n", "line 6: the time goes back"),
        ("time_s,power_w\n0,5,12,5\n1,5,12,5\n", "line 2: the row has 4 cells"),
        ('time_s,power_w\n0,"1,234"\n1,"1,235"\n', 'line 2: the comma in "1,234"'),
        ("time_s,power_w\n0,5\n1,5\ntime_s,power_mw\n2,5000\n", "line 4: a header with other"),
        ("time,power_w\n2024-02-30 10:00:00,5\n2024-02-30 10:00:01,5\n", "is no date"),
        ("time_s;power_mw\n0;120.000\n1;121.500\n", 'line 2: the point in "120.000"'),
        ("time_s;power_w\n0;950\n1;1.050\n", 'line 3: the point in "1.050"'),
        ("time_s,power_w,phase\n0,12,idle\n1,12,idle\n2,12,5,idle\n", "line 4: the row has 4"),
        ("t\0i\0m\0e\0", "UTF-8"),
        pytest.param("x" * (2 << 20), "limit of 1 MiB", id="long line"),
    ],
)
def test_refusal(machine, text, named):
    assert named in refusal(machine, text)


def test_oversized_file_is_refused_unread(machine):
    with (machine.folder / "log").open("wb") as log:
        log.truncate(9 << 30)
    assert "limit of 8 GiB" in machine.kerjoule("report", "--power", "log", status=2).stderr


def test_long_log_from_a_pipe(machine):
    rows = "".join(f"{tick / 1000:.3f},10.5\r\n" for tick in range(300001))
    process = machine.start("report", "--power", "/dev/stdin", stdin=subprocess.PIPE)
    assert "3.15 kJ" in process.communicate("time_s,power_w\r\n" + rows)[0]


def test_logs_side_by_side(machine):
    (machine.folder / "second").write_text("time_s,power_w\n0,1\n2,1\n")
    (machine.folder / "state").write_text("time_s,clock_mhz\n0,800\n2,800\n")
    report = report_on(machine, SPELLINGS["plain"], "--power", "second", "--power", "state")
    assert {row["name"]: row["energy_j"] for row in report["sensors"]} == approx(
        {"power_w": 3000, "power_w #2": 2}
    )


def test_column_that_fits_only_one_of_two_logs_is_named(machine):
    (machine.folder / "second").write_text("time_s,x,y\n0,1,2\n2,1,2\n")
    report = report_on(machine, SPELLINGS["plain"], "--power", "second", "--column", "y")
    assert set(by_name(report["sensors"])) == {"power_w", "y"}
    assert "log: --column matches none" in warnings_of(report)


def test_log_in_two_files(machine):
    (machine.folder / "second").write_text("time,power_w\n1711360802,10\n1711360803,10\n")
    first = "time,power_w\n1711360800,10\n1711360801,10\n"
    report = report_on(machine, first, "--power", "second")
    assert [row["energy_j"] for row in report["sensors"]] == approx([30])


@pytest.mark.parametrize("name", ["Power (m W)", "Power M W", "power_m_w"])
def test_a_prefix_apart_from_its_unit(machine, name):
    report = report_on(machine, f"time_s,{name}\n0,500\n2,500\n")
    assert report["total"]["energy_j"] == approx(1)


@pytest.mark.parametrize("name", ["Energy (m Wh)", "Energy m Wh"])
def test_a_prefix_apart_from_watt_hours(machine, name):
    report = report_on(machine, f"time_s,{name}\n0,1\n2,11\n")
    assert report["total"]["energy_j"] == approx(36)


def test_clocks_alone_will_do_beside_kernels(machine):
    (machine.folder / "kernels").write_text("name,start_s,end_s\nk,0,1\n")
    clocks = "time_s,clock_mhz\n0,800\n2,800\n"
    assert "no column holds power" in refusal(machine, clocks)
    assert report_on(machine, clocks, "--kernels", "kernels")["kernels"][0]["energy_j"] is None


def kernels_of(machine, text):
    (machine.folder / "kernels").write_text(text)
    rows = report_on(machine, SPELLINGS["plain"], "--kernels", "kernels")["kernels"]
    return {name: (row["launches"], round(row["time_s"], 9)) for name, row in by_name(rows).items()}


@pytest.mark.parametrize(
    "text",
    [
        'name,start_s,end_s\n"f<a, 2>",0.25,0.5\ng,0.5,1.5\n"f<a, 2>",1.5,1.75\n',
        "name,start_s,end_s\nf<a, 2>,1.5,1.75\ng,0.5,1.5\nf<a, 2>,0.25,0.5\nTotal,2.25,3.75\n",
        "Run 7\nEnd (ms);Start (ms);Kernel\n500;250,0;f<a, 2>\n1500;500;g\n1750;1500;f<a, 2>\n",
        "name start_s end_s\nf<a, 2> 0.25 0.5\ng 0.5 1.5\nf<a, 2> 1.5 1.75\n",
        "op,gpu_start_ms,gpu_end\nf<a, 2>,250,500\ng,500,1500\nf<a, 2>,1500,1750\n",
        "kernel,name,t0,t1\n7,f<a, 2>,0.25,0.5\n8,g,0.5,1.5\n9,f<a, 2>,1.5,1.75\n",
        "task,start_ms,elapsed\nf<a, 2>,250,250\ng,500,1000\nf<a, 2>,1500,250\nTotal,,1500\n",
        "name,start_s,end_s\nf<a, 2>,0.25,0.5\ng,0.5,1.5\nf<a, 2>,1.5,1.75\n"
        "Sum,2.25,3.75\nAverage,0.75,1.25\n",
        '==7== Profiling result:\nStart,Duration,Name\ns,ms,\n0.25,250,"f<a, 2> [3]"\n'
        '0.5,1000,g [4]\n1.5,250,"f<a, 2> [5]"\n',
        "name\tstart_us\tduration_us\nf<a, 2>\t250000\t250000\ng\t5e5\t1e6\n"
        "f<a, 2>\t1.5e6\t250000\n",
    ],
)
def test_kernels_file(machine, text):
    assert kernels_of(machine, text) == {"f<a, 2>": (2, 0.5), "g": (1, 1)}


def test_kernels_called_like_other_things(machine):
    text = "name,start_s,end_s\n#1,0,0.5\n42,0.5,1\nname,1,1.25\nsum,1.5,2\n"
    assert set(kernels_of(machine, text)) == {"#1", "42", "name", "sum"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("name,start_s\nk,0\n", "no column is called end_s"),
        ("name,start_s,end_s\nk,0,1\nk,2,1\n", "line 3: the launch ends"),
        ("name,start_s,end_s\nk,0,1\nk,N/A,2\n", 'line 3: "N/A"'),
        ("name,start_s,end_s\nk,0,1\nread, sort, write,1,2\n", "line 3: the row has 5 cells"),
        ("name,start_s,end_s\nk,0,1\nname,start_ms,end_ms\nk,1000,2000\n", "line 3: a header"),
        ("name,start_s,duration_s\nk,3,-1\n", 'line 2: the duration "-1"'),
        ("name,start_s,end_s\nk,0,5,1,5\n", "line 2: the row has 5 cells"),
    ],
)
def test_kernels_refusal(machine, text, named):
    (machine.folder / "kernels").write_text(text)
    assert named in refusal(machine, SPELLINGS["plain"], "--kernels", "kernels")
