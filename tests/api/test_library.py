"""libkerjoule as C and C++ programs use it."""

import re
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, SANITIZED, by_name, warnings_of, watts
from pytest import approx

INCLUDE = Path(__file__).parents[2] / "include"
MARKING = BUILD / "tests/bin/marking"
DGEMM = BUILD / "examples/dgemm/dgemm"


def counts(report):
    return {row["name"]: row["launches"] for row in report["regions"]}


def run(machine, *command, status=0, **env):
    options = {"cwd": machine.folder, "env": {**machine.env, **env}, "timeout": 300}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def test_threads_lose_no_region(machine):
    report = machine.measure(MARKING, "threads")
    assert counts(report) == {"outer": 20000, "inner": 20000, "left open": 4}
    assert by_name(report["regions"])["outer"]["work"]["flops"] == 40000
    assert by_name(report["regions"])["inner"]["work"] is None


def test_a_fork_neither_repeats_nor_loses_regions(machine):
    report = machine.measure(MARKING, "forks")
    expected = {"before": 1, "around": 1, "child": 10, "outer": 5000, "inner": 5000, "left open": 1}
    assert counts(report) == expected
    assert "killed" not in warnings_of(report)


def test_mistakes_do_no_harm(machine):
    report = machine.measure(MARKING, "mistakes")
    assert counts(report) == {"unnamed": 1, "first": 1, "other": 1, "deep": 256}
    assert report["total"]["work"] is None
    assert "nested over 256" in warnings_of(report)


@pytest.mark.parametrize("way", ["threads", "forks", "mistakes"])
def test_it_is_silent_when_nothing_records(machine, way):
    done = run(machine, MARKING, way)
    assert done.stdout + done.stderr == ""


def test_memory_is_bounded_however_many_names(machine):
    grown_kib = int(machine.run(MARKING, "names").stdout)
    assert SANITIZED or grown_kib < 2048
    assert sum(counts(machine.report()).values()) == 200000


def test_regions_survive_a_kill(machine):
    assert counts(machine.measure(MARKING, "killed", status=-signal.SIGKILL)) == {"early": 1}


@pytest.mark.skipif(SANITIZED, reason="the leak check needs the main thread")
def test_it_keeps_no_process_alive(machine):
    assert counts(machine.measure(MARKING, "last-thread")) == {"main": 1}


def symbols(*options):
    lines = subprocess.check_output(["nm", *options], text=True).splitlines()
    return {line.split()[-1].split("@")[0] for line in lines if " " in line}


@pytest.mark.skipif(SANITIZED, reason="sanitizers add symbols and libraries")
def test_both_libraries_export_the_header_and_nothing_else():
    declared = set(re.findall(r"KJ_API [^(]*\b(kj_\w+)\(", (INCLUDE / "kerjoule.h").read_text()))
    shared = BUILD / "lib/libkerjoule.so"
    assert symbols("-D", "--defined-only", shared) == declared
    assert symbols("-g", "--defined-only", BUILD / "lib/libkerjoule.a") == declared
    assert not symbols("-D", "-u", shared) & {"exit", "abort", "printf", "puts", "stderr", "stdout"}
    needed = re.findall(r"NEEDED\s+lib(\w+)", subprocess.getoutput(f"objdump -p '{shared}'"))
    assert set(needed) <= {"c", "m", "inih", "dl", "pthread"}


@pytest.mark.skipif(SANITIZED, reason="it would need the sanitizers' flags")
def test_cpp_links_the_static_library(machine):
    (machine.folder / "app.cpp").write_text(
        '#include <kerjoule.h>\nextern "C" void kj_write() {}\n'
        'int main() { kj_begin("c++"); kj_end(); return kj_meter_close(nullptr); }\n'
    )
    flags = ["-std=c++11", "-Wall", "-Wpedantic", "-Werror", f"-I{INCLUDE}"]
    run(
        machine, "c++", *flags, "app.cpp", BUILD / "lib/libkerjoule.a", "-linih", "-pthread", "-ldl"
    )
    assert counts(machine.measure("./a.out")) == {"c++": 1}


def measure(machine, *arguments, status=0):
    return run(machine, BUILD / "tests/bin/measuring", machine.sysroot, *arguments, status=status)


def test_a_460_ms_function_on_a_xeon_phi_is_within_two_percent(machine):
    rails = "30000000\n" * 3 + "20000000 0 1000000\n" * 2 + "20000000 0 1500000"
    power = "@{power 100 1e6 0.05}\n{power 100 1e6 0.3}\n{power 100 1e6 0}\n217000000\n" + rails
    machine.write("sys/class/micras", power=power, prochot="245 50", pwralt="225 300")
    *figures, sensor = measure(machine, "phi.kj", 120, 460).stdout.split()
    joules, low, high, seconds, gflops_per_w = map(float, figures)
    assert sensor == "mic-total"
    assert seconds >= 0.46
    assert joules == approx(220 * seconds, rel=0.02)
    assert low < joules < high <= 1.021 * joules
    assert gflops_per_w == approx(125 / joules, rel=1e-4)
    report = machine.report("phi.kj")
    assert watts(by_name(report["regions"])["dgemm"]) == approx(220, rel=0.02)
    assert not report["run"]["partial"]
    assert report["total"]["work"] is None
    assert "cold" not in machine.kerjoule("compare", "phi.kj", "phi.kj", "--fail-above=0").stdout


def test_failures_say_why(machine):
    assert "no sensor of energy" in measure(machine, "out.kj", 1, 1, status=1).stdout
    assert not (machine.folder / "out.kj").exists()
    machine.add_rapl(10)
    assert "cannot write no/out.kj" in measure(machine, "no/out.kj", 1, 1, status=1).stdout
    assert "No space left" in measure(machine, "/dev/full", 1, 1, status=1).stdout


@pytest.mark.skipif(SANITIZED, reason="PoCL leaks")
def test_the_dgemm_example_with_and_without_a_sensor(machine):
    assert "Only speed is measured" in run(machine, DGEMM, "-r", machine.sysroot, 32).stdout
    assert "multiple of 16" in run(machine, DGEMM, 100, status=2).stderr
    machine.add_rapl(10)
    line = run(machine, DGEMM, "-r", machine.sysroot, "-o", "cpu.kj", 64).stdout.splitlines()[-1]
    _, _, gflops, _, power, gflops_per_w = map(float, line.split()[:6])
    assert power == approx(10, rel=0.02)
    assert gflops_per_w == approx(gflops / power, rel=0.01)
    assert set(counts(machine.report("cpu.kj"))) == {"dgemm 64", "transfers 64"}
