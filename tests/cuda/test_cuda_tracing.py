"""The CUDA hook, against a fake driver and CUPTI."""

import math
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, SANITIZED, by_name, warnings_of, watts
from fake_cuda import CUPTI, HOOKED_PROGRAM, PROGRAM, WITH_CUPTI, add_card

SHORT = "short(float*)"
ANY_LIBRARY = BUILD / "tests/lib/liblive_files.so"


def trace(machine, steps, status=0, program=HOOKED_PROGRAM, **env):
    return machine.measure(*program, *steps.split(), env={**WITH_CUPTI, **env}, status=status)


def launches(report):
    return {row["name"]: row["launches"] for row in report["kernels"]}


def dumped(machine, what):
    text = subprocess.check_output(
        [BUILD / "tests/bin/cuda_dump", machine.folder / "kerjoule.kj"], text=True
    )
    return [line.split("\t")[1:] for line in text.splitlines() if line.startswith(what)]


def test_kernels_transfers_and_graph_nodes_are_counted(machine):
    report = trace(machine, "launch=short:1000 graph=50:2 transfer:3 threads=short sync")
    names = ["copy to device", "copy from device", "copy on device", "copy between devices", "fill"]
    assert launches(report) == {SHORT: 1900, **dict.fromkeys(names, 3)}
    assert by_name(report["kernels"])[SHORT]["symbol"] == "_Z5shortPf"
    assert by_name(report["kernels"])[SHORT]["time_s"] == pytest.approx(1900e-6)
    sizes = dumped(machine, "kind")
    assert ["_Z5shortPf", "128"] in sizes
    assert [size for name, size in sizes if name in names] == ["100", "200", "300", "400", "500"]
    assert "CUPTI" not in warnings_of(report)
    assert float(dumped(machine, "device")[0][0]) < float(dumped(machine, "launch")[0][1])


@pytest.mark.parametrize("visible", ["1", "MIG"])
def test_the_visible_card_is_the_one_measured(machine, visible):
    add_card(machine, 0, idle_w=50, part=0)
    add_card(machine, 1, idle_w=100, part=1)
    report = trace(machine, "launch=hot:300 sleep=100", CUDA_VISIBLE_DEVICES=visible)
    [device] = report["devices"]
    assert (device["uuid"], device["pci"]) == ("a1" * 16, "0000:3b:00.0")
    assert watts(report["kernels"][0]) == pytest.approx(300, rel=0.05)
    assert ("partition" in warnings_of(report)) == (visible == "MIG")


def test_each_device_has_its_own_row(machine):
    report = trace(machine, "launch=short:2 device=1 launch=short:3 sync")
    assert sorted((row["device"], row["launches"]) for row in report["kernels"]) == [
        ("Fake GPU (0000:3a:00.0)", 2),
        ("Fake GPU (0000:3b:00.0)", 3),
    ]


def test_forks_neither_hang_nor_repeat_launches(machine):
    report = trace(machine, "launch=short fork=exit fork=_exit fork=exec launch=short sync")
    assert launches(report) == {SHORT: 2}
    assert "killed" not in warnings_of(report)


def test_nothing_is_lost_at_an_abrupt_exit(machine):
    report = trace(machine, "launch=short:7 sync _exit=3", status=3, program=[PROGRAM])
    assert launches(report) == {SHORT: 7}
    assert "killed" not in warnings_of(report)


def test_records_arrive_while_the_gpu_stays_busy(machine):
    """Twenty seconds of work is queued, and the program is killed after three."""
    report = trace(machine, "launch=slow:1000 sleep=3000 kill", status=-signal.SIGKILL)
    assert launches(report)["slow"] >= 100
    assert launches(trace(machine, "launch=slow:60 sync")) == {"slow": 60}


def test_unfinished_and_dropped_launches_are_reported(machine):
    report = trace(machine, "launch=slow:500")
    assert f"{500 - launches(report).get('slow', 0)} launches are missing" in warnings_of(report)
    report = trace(machine, "launch=short:100 sync", FAKE_CUPTI="drops")
    assert launches(report) == {SHORT: 90}
    assert "10 launches are missing because CUPTI ran out of room" in warnings_of(report)


def test_another_profiler_is_named(machine):
    report = trace(machine, "launch=short sync", FAKE_CUPTI="held")
    assert "another profiler or debugger" in warnings_of(report)
    report = trace(machine, "launch=short:5 profiler launch=short:5 sync")
    assert launches(report) == {SHORT: 5}
    assert "took CUPTI over" in warnings_of(report)


def test_a_missing_cupti_is_explained(machine):
    report = trace(machine, "launch=short sync", KERJOULE_CUPTI="/nowhere/libcupti.so")
    assert "KERJOULE_CUPTI does not load" in warnings_of(report)


def place(folder, name, source=CUPTI):
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, folder / name)


@pytest.mark.parametrize(
    ("cupti_folder", "loaded"),
    [
        ("anywhere", "anywhere/libcupti.so.13"),
        ("site-packages/nvidia/cu13/lib", "site-packages/cupy/core.so"),
        ("site-packages/nvidia/cuda_cupti/lib", "site-packages/torch/lib/libtorch.so"),
        ("toolkit/extras/CUPTI/lib64", "toolkit/lib64/libcudart.so.13"),
        ("home/extras/CUPTI/lib64", "elsewhere/libother.so"),
    ],
)
def test_cupti_is_found(machine, cupti_folder, loaded):
    place(machine.folder / cupti_folder, "libcupti.so.13")
    place(machine.folder / cupti_folder, "libcupti.so.14", ANY_LIBRARY)  # too new for the driver
    library = machine.folder / loaded
    if not library.exists():
        place(library.parent, library.name, ANY_LIBRARY)
    if "home" not in cupti_folder:  # the program's own must win over this one
        place(machine.folder / "home/lib64", "libcupti.so.13", ANY_LIBRARY)
    env = {"LOAD_FIRST": str(library), "CUDA_HOME": str(machine.folder / "home")}
    assert launches(machine.measure(PROGRAM, "launch=short", "sync", env=env)) == {SHORT: 1}


def test_ranges_become_regions_that_own_later_kernels(machine):
    trace(
        machine,
        "push=outer launch=slow:9 push=inner launch=slow graph=2 transfer pop pop pop "
        "start launch=slow end domain=mine domain=NCCL sync",
    )
    issues = [
        (float(issued), float(start), thread) for issued, start, thread in dumped(machine, "launch")
    ]
    owned = {
        name: [
            start
            for issued, start, on in issues
            if float(begin) <= issued <= float(end) and on == thread
        ]
        for name, begin, end, thread in dumped(machine, "region")
    }
    assert {name: len(starts) for name, starts in owned.items()} == {
        "outer": 17,
        "inner": 8,
        "wide": 1,
        "mine": 1,
    }


def test_issue_times_are_noted_only_beside_regions(machine):
    trace(machine, "launch=short sync")
    assert math.isnan(float(dumped(machine, "launch")[0][0]))
    trace(machine, "region threads=short sync", program=[PROGRAM])
    threads = [thread for _, _, thread in dumped(machine, "launch")]
    assert [threads.count(thread) for thread in set(threads)] == [200] * 4


def test_sizes_are_rounded_once_there_are_many(machine):
    report = trace(machine, "grow=short:50000 sync")
    assert launches(report) == {SHORT: 50000}
    assert len(dumped(machine, "kind")) < 4200


@pytest.mark.skipif(SANITIZED, reason="the sanitizer keeps freed memory")
def test_memory_is_flat(machine):
    steps = ["push=all", "memory", "launch=short:200000", "memory", "launch=short:800000", "memory"]
    start, early, late = map(int, machine.run(PROGRAM, *steps, env=WITH_CUPTI).stdout.split())
    assert late - start < 8 * 1024
    assert late - early < 1024


def test_the_hook_needs_libc_alone_and_exports_only_its_entry_points():
    hook = Path(BUILD, "lib/kerjoule/libkerjoule-cuda.so")
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", hook], text=True)
    assert {name for name in symbols.split() if not name.startswith("__")} == {
        "InitializeInjection",
        "InitializeInjectionNvtx2",
        "kj_cuda_expect_regions",
        "_exit",
        "_Exit",
    }
    needed = subprocess.check_output(["readelf", "-d", hook], text=True)
    assert not any(
        "NEEDED" in line and "libc.so" not in line and "ld-linux" not in line
        for line in needed.splitlines()
    )
