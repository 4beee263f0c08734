"""Every launch is counted once, by each route, and the program cannot tell."""

import os
import shutil
import signal
import subprocess

import pytest
from conftest import BUILD, KERJOULE, LOAD, by_name, warnings_of, watts
from opencl_support import BIN, FAKE, FAKE_DRIVER, LIB, POCL, add_card, equip, launches, plain

LINKED, DIRECT, OPENING = (BIN / f"opencl-{how}" for how in ("linked", "direct", "opening"))
MODULE = (BIN / "opencl-host", "libopencl-module.so")
HOOK, COPY = BUILD / "lib/kerjoule/libkerjoule-opencl.so", LIB / "libopencl-hook-copy.so"
NO_LAYER, NO_PRELOAD = ("env", "-u", "OPENCL_LAYERS"), ("env", "-u", "LD_PRELOAD")
LOADER = {**POCL, "OPENCL_LIBRARY": "libOpenCL.so.1"}
# The copy has the sanitizers, if the tests do.
COPY_ALONE = ("env", f"LD_PRELOAD={COPY}", f"OPENCL_LAYERS={COPY}")

ROUTES = {
    "layer and preload": ((), (LINKED,), POCL),
    "layer": (NO_PRELOAD, (LINKED,), POCL),
    "preload": (NO_LAYER, (LINKED,), POCL),
    "dlsym and layer": ((), (OPENING,), LOADER),
    "dlsym": (NO_LAYER, (OPENING,), LOADER),
    "module": (NO_LAYER, MODULE, POCL),
    "vendor linked": ((), (DIRECT,), {}),
    "vendor opened": ((), (OPENING,), {"OPENCL_LIBRARY": str(FAKE_DRIVER)}),
    "vendor behind a loader": ((), (LINKED,), FAKE),
    "copy": (COPY_ALONE, (LINKED,), FAKE),
    "named twice": (("env", f"OPENCL_LAYERS={HOOK}:{HOOK}"), (LINKED,), FAKE),
    "two layers": ((*NO_PRELOAD, f"OPENCL_LAYERS={HOOK}:{COPY}"), (LINKED,), FAKE),
    "two preloads": ((*NO_LAYER, f"LD_PRELOAD={HOOK}:{COPY}"), (LINKED,), FAKE),
    "preload and another's layer": (("env", f"OPENCL_LAYERS={COPY}"), (LINKED,), FAKE),
}
MIXED = {
    "first": 201,
    "second": 100,
    "copy to device": 1,
    "copy on device": 1,
    "copy from device": 1,
    "fill": 1,
}


@pytest.fixture
def machine(machine):
    return equip(machine)


def count(machine, *program, **how):
    """The launches of a run in which none was lost."""
    report = machine.measure(*program, **how)
    for sign in ("could not be recorded", "missing", "damage"):
        assert sign not in warnings_of(report)
    return launches(report)


@pytest.mark.parametrize("route", ROUTES)
def test_each_route_counts_once_and_is_invisible(machine, route):
    prefix, program, env = ROUTES[route]
    words = (*program, "open", "mixed", "look", "probe")
    assert machine.run(*prefix, *words, env=env).stdout == plain(machine, *words, env=env)
    assert launches(machine.report()) == {**MIXED, "first": MIXED["first"] + 8}


def test_property_lists_and_user_events_are_as_without_kerjoule(machine):
    words = (LINKED, "open", "look-at-lists", "gated", "callbacks")
    assert machine.run(*words, env=POCL).stdout == plain(machine, *words, env=POCL)
    assert launches(machine.report()) == {"first": 3013}


@pytest.mark.parametrize("prefix, env", [((), POCL), (COPY_ALONE, FAKE)])
def test_eight_threads(machine, prefix, env):
    assert count(machine, *prefix, LINKED, "open", "threads", "threads", env=env) == {
        "second": 40000
    }


@pytest.mark.parametrize(
    "words, expected",
    [
        ("open one forks one", 2),
        ("twice open one", 2),
        ("open one _exit", 1),
        ("open one exec", 1),
        ("open one failed-exec one", 2),
        ("launch-at-exit open one", 2),
    ],
)
def test_nothing_is_lost_at_fork_exec_or_exit(machine, words, expected):
    assert count(machine, *COPY_ALONE, DIRECT, *words.split()) == {"first": expected}


def test_fork_on_pocl(machine):
    assert count(machine, LINKED, "open", "one", "forks", "one", env=POCL) == {"first": 2}


def test_exec_keeps_its_arguments(machine):
    assert machine.run(DIRECT, "open", "exec").stdout == "replaced\n"


def test_child_processes(machine):
    script = '"$0" open one & "$0" open one one; wait'
    assert count(machine, "sh", "-c", script, DIRECT) == {"first": 3}


def test_launches_arrive_while_the_program_idles(machine):
    machine.run(DIRECT, "open", "one", "be-killed", status=-signal.SIGKILL)
    assert launches(machine.report()) == {"first": 1}


def test_exit_does_not_wait_and_says_what_is_lost(machine):
    env = {"FAKE_OPENCL_KERNEL_US": "first=1000e6"}
    report = machine.measure(DIRECT, "open", "unwaited", env=env)
    assert "ended without waiting" in warnings_of(report)


def test_driver_without_profiling(machine):
    report = machine.measure(DIRECT, "open", "one", env={"FAKE_OPENCL_DEVICES": "profiling=0"})
    assert "gave no times" in warnings_of(report)


def test_loader_with_a_short_table_and_holes(machine):
    loader = (*NO_PRELOAD, f"OPENCL_LAYERS={COPY}", BIN / "opencl-odd-loader")
    assert count(machine, *loader) == {"first": 1}
    assert "lacks functions" in warnings_of(machine.measure(*loader, "untimed"))


def test_program_outlives_the_recorder(machine):
    words = (DIRECT, "open", "one", "pause", "threads", "one", "locale")
    process = machine.start(
        "run", "--sysroot", machine.sysroot, "--", *words, stdin=subprocess.PIPE
    )
    assert process.stdout.readline() == "waiting\n"
    process.kill()
    assert process.communicate("\n", timeout=60)[0] == "0.5\n"


def test_decimal_comma(machine):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", machine.folder / "de"])
    env = {"LOCPATH": str(machine.folder), "LC_ALL": "de", "FAKE_OPENCL_KERNEL_US": "first=500"}
    result = machine.run(DIRECT, "locale", "open", "one", env=env)
    assert result.stdout == "0,5\n"
    assert machine.report()["kernels"][0]["time_s"] >= 0.0005


def test_sub_device_counts_for_its_root(machine):
    env = {**POCL, "POCL_MAX_PTHREAD_COUNT": "2"}
    assert count(machine, LINKED, "open", "one", "sub-device", "open", "one", env=env) == {
        "first": 2
    }


def test_command_buffer_is_a_row(machine):
    if subprocess.run([LINKED, "open", "command-buffer"], env={**machine.env, **POCL}).returncode:
        pytest.skip("this PoCL lacks this revision of command buffers")
    assert count(machine, LINKED, "open", "command-buffer", env=POCL) == {"command buffer": 1}


def test_many_sizes_and_names_stay_small_and_complete(machine):
    assert count(machine, *COPY_ALONE, DIRECT, "open", "sizes") == {"first": 20000}
    assert (machine.folder / "kerjoule.kj").stat().st_size < 20000 * 16 + 50000
    assert count(machine, *COPY_ALONE, DIRECT, "open", "names") == {
        f"k{i}": 3 for i in range(10000)
    }


def test_lookups_of_a_program_without_opencl(machine):
    names = ("run_words", "puts", "nothing", "clEnqueueNDRangeKernel", "clGetPlatformIDs")
    words = (BIN / "opencl-host", "libopencl-bystander.so", *names)
    assert machine.run(*words).stdout == plain(machine, *words, env={})


def test_users_preload_and_layers_are_kept(machine):
    result = machine.run("printenv", "LD_PRELOAD", "OPENCL_LAYERS", env={"OPENCL_LAYERS": "own"})
    preloads, layers = (line.split(":") for line in result.stdout.splitlines())
    assert preloads[:2] == [machine.env["LD_PRELOAD"], str(HOOK)]
    assert layers == ["own", str(HOOK)]


def test_installed_in_a_folder_with_a_space(machine):
    prefix = machine.folder / "my tools"
    shutil.copytree(HOOK.parent, prefix / "lib/kerjoule")
    (prefix / "bin").mkdir()
    command = shutil.copy(KERJOULE.resolve(), prefix / "bin/kerjoule")
    words = [command, "run", "--sysroot", machine.sysroot, "--", DIRECT, "open", "one"]
    subprocess.run(words, cwd=machine.folder, env=machine.env, check=True)
    assert launches(machine.report()) == {"first": 1}


def test_hook_needs_only_libc_and_exports_little():
    def listing(*command):
        return subprocess.run([*command, HOOK], capture_output=True, text=True).stdout.splitlines()

    needed = [line.split()[-1] for line in listing("objdump", "-p") if "NEEDED" in line]
    assert all(name.startswith(("libc.", "ld-", "libdl.", "libpthread.")) for name in needed)
    exported = {line.split()[-1] for line in listing("nm", "-D", "--defined-only")}
    assert {
        "clGetLayerInfo",
        "clInitLayer",
        "clInitLayerWithProperties",
        "clDeinitLayer",
    } < exported
    others = {name for name in exported if not name.startswith("cl") and "exec" not in name}
    assert others == {"dlsym", "_exit", "_Exit", "quick_exit", "kj_opencl_hook_in_charge"}


@pytest.mark.parametrize("query", ["khr", "nv", "amd"])
def test_device_is_matched_by_its_address(machine, query):
    add_card(machine, "0000:3b:00.0", 50_000_000)
    add_card(machine, "0000:c1:1f.2", 300_000_000)
    env = {
        "FAKE_OPENCL_DEVICES": f"pci=0000:c1:1f.2,pci_query={query}",
        "FAKE_OPENCL_KERNEL_US": "first=300000",
    }
    kernel = machine.measure(DIRECT, "open", "one", env=env)["kernels"][0]
    assert watts(kernel) == pytest.approx(300, rel=0.05)


def test_a_far_and_drifting_clock_is_followed(machine):
    env = {**FAKE, "FAKE_OPENCL_DEVICES": "type=cpu,offset_s=1.7e9,drift_ppm=400"}
    kernels = by_name(machine.measure(LOAD, 3, "hot:40:20", "cold:10:20", env=env)["kernels"])
    assert watts(kernels["hot"]) == pytest.approx(50, rel=0.05)
    assert watts(kernels["cold"]) == pytest.approx(20, rel=0.05)


def test_clpeak(machine):
    result = machine.run("clpeak", "--kernel-latency", env=POCL)
    assert "Kernel launch latency" in result.stdout
    assert sum(launches(machine.report()).values()) > 1000


def test_pyopencl_with_worker_processes(machine):
    script = os.path.join(os.path.dirname(__file__), "workers.py")
    result = machine.run("/usr/bin/python3", script, env=POCL)
    assert result.stdout == "10240\n" * 3
    assert launches(machine.report()) == {"add_one": 30, "map": 3}
