"""Windows programs are recorded under Wine, on fakes, and reported on by the Linux command.

.ci/cross-windows runs this. With a build that has the whole command, that records instead."""

import json
import os
import pty
import shutil
import struct
import subprocess
import termios
from pathlib import Path

import pytest
from conftest import Machine, by_name, warnings_of, watts

BUILD = Path(os.environ["KERJOULE_WINDOWS_BUILD"]).resolve()
WHOLE = (BUILD / "bin/kerjoule.exe").exists()
INTEL = [  # name, joules at boot, idle watts, part of what kernels draw
    ("RAPL_Package0_PKG", 9000, 6, 1),
    ("RAPL_Package0_DRAM", 2000, 1, 0),
    ("RAPL_Package0_PP0", 4000, 3, 0),
    ("RAPL_Package0_PP1", 1000, 0.5, 1),
]
WORK = {"FAKE_OPENCL_KERNEL_US": "hot=90000,cold=60000", "FAKE_OPENCL_KERNEL_W": "hot=20,cold=8"}
needs_command = pytest.mark.skipif(not WHOLE, reason="this build has no command")


class Windows(Machine):
    """An installed tree, in a folder whose name no code page can spell, with the fakes in bin."""

    def __init__(self, folder):
        super().__init__(folder)
        self.bin = folder / "kér 核" / "bin"
        self.bin.mkdir(parents=True)
        for file in [*BUILD.glob("bin/*"), *BUILD.glob("tests/bin/*")]:
            if file.stem not in ("nvml", "ze_loader"):
                (self.bin / file.name).symlink_to(file)
        for part in ("lib", "share"):
            (self.bin.parent / part).symlink_to(BUILD / part)
        self.wine_env = {
            **os.environ,
            "LC_ALL": "C.UTF-8",
            "WINEDLLOVERRIDES": "mscoree,mshtml=;cfgmgr32,opencl=n",
            "WINEPATH": "Z:" + str(self.bin),
            "FAKE_METER": folder.name,
            "FAKE_OPENCL_DEVICES": "name=Iris,unified=1",
        }
        self.set_meters(INTEL)

    def install(self, library):
        (self.bin / library).symlink_to(BUILD / "tests/bin" / library)

    def set_meters(self, *devices, period_ms=0):
        """See fake_emi.c."""
        for number, channels in enumerate(devices):
            metadata = struct.pack("<64xHH", 1, len(channels))
            for name, *_ in channels:
                text = (name + "\0").encode("utf-16-le")
                metadata += struct.pack("<iH", 0, len(text)) + text
            head = struct.pack("<4I", 2, len(metadata), len(channels), period_ms)
            draws = b"".join(struct.pack("<3d", *numbers) for _, *numbers in channels)
            (self.folder / f"emi{number}").write_bytes(head + draws.ljust(384, b"\0") + metadata)
        self.wine_env["FAKE_EMI"] = ";".join(f"emi{number}" for number in range(len(devices)))

    def wine(self, program, *arguments, status=0, env=None, stdin=b""):
        done = subprocess.run(
            ["wine", self.bin / program, *map(str, arguments)],
            cwd=self.folder,
            env={**self.wine_env, **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=300,
        )
        assert done.returncode == status, done.stderr.decode(errors="replace")
        return done

    recorder = "kerjoule.exe" if WHOLE else "recorder.exe"

    def run(self, *program, options=(), **how):
        return self.wine(self.recorder, "run", *options, "--", *program, **how)


@pytest.fixture
def windows(tmp_path):
    return Windows(tmp_path)


def launches(report):
    return {row["name"]: row["launches"] for row in report["kernels"]}


def counted(report):
    return {row["name"] for row in report["sensors"] if row["counted"]}


def test_kernels_get_the_power_that_they_drew(windows):
    report = windows.measure("linked", "begin", "étape", "launch", 12, "end", env=WORK)
    kernels, sensors = by_name(report["kernels"]), by_name(report["sensors"])
    assert launches(report) == {"hot": 12, "cold": 12}
    for name, drawn_w in (("hot", 20), ("cold", 8)):
        above_idle_w = kernels[name]["above_idle_j"] / kernels[name]["time_s"]
        assert above_idle_w == pytest.approx(drawn_w, rel=0.05)
    drawn_j = 20 * kernels["hot"]["time_s"] + 8 * kernels["cold"]["time_s"]
    total = report["total"]
    assert total["energy_j"] == pytest.approx(7 * total["duration_s"] + drawn_j, rel=0.03)
    assert counted(report) == {"package-0", "dram-0"}
    assert sensors["uncore-0"]["scope"] == "gpu"
    assert by_name(report["regions"])["étape"]["energy_j"] > 0.95 * drawn_j


@pytest.mark.parametrize("layers", [{}, {"FAKE_LAYERS": "1"}], ids=["ignored", "heeded"])
@pytest.mark.parametrize(
    "program",
    [
        ["linked", "launch", 300],
        ["opening", "launch", 300],
        ["opening", "plugin", 300],
        ["linked", "launch", 300, "terminate"],
        ["cmd", "/c", "linked launch 100 & opening launch 200"],
        ["linked", "launch", 60, "children", 6, "opening launch 40"],
    ],
    ids=lambda words: "-".join(map(str, words)),
)
def test_each_launch_is_counted_once_whether_or_not_layers_work(windows, program, layers):
    assert launches(windows.measure(*program, env=layers)) == {"hot": 300, "cold": 300}


def test_the_layer_alone_traces_a_process_that_the_hook_did_not_follow(windows):
    program = ["opening", "unseen", "linked launch 50"]
    assert launches(windows.measure(*program)) == {}
    report = windows.measure(*program, env={"FAKE_LAYERS": "1"})
    assert launches(report) == {"hot": 50, "cold": 50}


def test_arguments_streams_and_status_are_the_programs(windows):
    words = ["", "two words", 'say "hi"', "C:\\a b\\", 'a\\\\"b', "%PATH%&^", "核🔋", "a\\b c"]
    data = bytes(range(256))
    done = windows.run("linked", "echo", *words, stdin=data)
    assert done.stdout == "".join(word + "\n" for word in words).encode() + data
    windows.run("linked.exe", "exit", 42, status=42)


def test_recordings_take_any_name_and_the_last_one_is_kept(windows):
    for rounds in (1, 2, 3):
        windows.run("linked", "launch", rounds, options=["-o", "核 é.kj"])
    assert launches(windows.report("核 é.kj"))["hot"] == 3
    assert launches(windows.report("核 é.kj.old"))["hot"] == 2


def test_what_cannot_be_run_is_refused_with_the_cause(windows):
    (windows.folder / "job.bat").write_text("echo hello")
    assert b"cmd /c job" in windows.run("job", status=2).stderr
    assert b"no such program" in windows.run("absent", status=2).stderr
    assert not (windows.folder / "kerjoule.kj").exists()


def test_ctrl_c_ends_the_program_and_the_recording_is_finished(windows):
    process, terminal = pty.fork()
    if process == 0:
        termios.tcsetwinsize(0, (24, 100))
        os.chdir(windows.folder)
        words = ["run", "--", "linked", "launch", "5", "interrupted"]
        os.execvpe("wine", ["wine", windows.bin / windows.recorder, *words], windows.wine_env)
    while b"@" not in os.read(terminal, 1024):
        pass
    os.write(terminal, b"\x03")
    with pytest.raises(OSError):
        while os.read(terminal, 1024):
            pass
    os.waitpid(process, 0)
    report = windows.report()
    assert report["run"]["signal"] == 2
    assert watts(report["total"]) == pytest.approx(7, rel=0.1)


def test_a_counter_that_is_shown_twice_counts_once_and_one_that_is_absent_is_not_zero(windows):
    windows.set_meters(
        [("RAPL_Package0_PKG", 9000, 40, 0), ("RAPL_Package0_PP1", 0, 0, 0)],
        [("RAPL_Package0_Core0_CORE", 100, 2, 0)],
        [("RAPL_Package0_PKG", 5000, 40, 0)],
        [("RAPL_Package1_PKG", 9000, 40, 0), ("VDDCR_SOC Power", 300, 4, 0)],
        [("RAPL_Package2_PKG", 7000, 25, 0)],
    )
    report = windows.measure("linked", "launch", 3, env=WORK)
    assert counted(report) == {"package-0", "package-2"}
    assert watts(report["total"]) == pytest.approx(65, rel=0.03)
    assert by_name(report["sensors"])["uncore-0"]["energy_j"] is None


def test_a_slow_meter_still_gives_the_total(windows):
    windows.set_meters([("sys", 500, 12, 0)], period_ms=1000)
    report = windows.measure("linked", "launch", 3, env=WORK)
    assert watts(report["total"]) == pytest.approx(12, rel=0.1)


def test_without_a_meter_there_are_times_and_no_energy(windows):
    windows.set_meters()
    report = windows.measure("linked", "launch", 3)
    assert launches(report)["hot"] == 3
    assert report["total"]["energy_j"] is None
    assert "Windows 11" in warnings_of(report)


def test_sysman_explains_a_clock_that_stays_low(windows):
    windows.install("ze_loader.dll")
    windows.run("linked", "launch", 6, env=WORK)
    table = " ".join(windows.kerjoule("report").stdout.split())
    assert "800" in table and "1275" in table and "power cap" in table


def test_nvml_measures_the_card_that_ran_the_kernels(windows):
    windows.install("nvml.dll")
    card = {"FAKE_NVML": "watts=50; watts=300", "FAKE_OPENCL_DEVICES": "pci=0000:02:00.0"}
    report = windows.measure("linked", "launch", 6, env={**WORK, **card})
    assert watts(by_name(report["kernels"])["hot"]) == pytest.approx(300, rel=0.05)


def test_an_agent_serves_its_sensors_and_on_this_machine_they_are_repeats(windows):
    report = windows.measure(
        "linked", "launch", 3, options=["--remote", "kerjoule-agent --sensor dram-0"], env=WORK
    )
    (remote,) = [row for row in report["sensors"] if row["name"].endswith("dram-0")][1:]
    assert counted(report) == {"package-0", "dram-0"}
    assert remote["energy_j"] == pytest.approx(report["total"]["duration_s"], rel=0.1)


def test_a_command_that_prints_watts_is_a_meter(windows):
    options = ["--meter", "linked meter 33"]
    report = windows.measure("linked", "launch", 3, options=options, env=WORK)
    (meter,) = [row for row in report["sensors"] if row["name"].startswith("meter")]
    assert meter["energy_j"] == pytest.approx(33 * report["total"]["duration_s"], rel=0.05)


def test_the_library_measures_without_the_command(windows):
    words = windows.wine("measuring.exe", "", "é.kj", 30, 50).stdout.split()
    assert float(words[0]) / float(words[3]) == pytest.approx(37, rel=0.1)
    assert words[5:] == [b"package-0", b"dram-0"]
    assert "dgemm" in by_name(windows.report("é.kj")["regions"])


@needs_command
def test_the_command_reports_as_it_does_on_linux(windows):
    shutil.copy(Path(__file__).parents[2] / "examples/h200.kj", windows.folder)
    assert (
        windows.wine("kerjoule.exe", "report", "h200.kj").stdout.decode()
        == windows.kerjoule("report", "h200.kj").stdout
    )
    ours = json.loads(windows.wine("kerjoule.exe", "report", "--format", "json", "h200.kj").stdout)
    assert ours["total"] == pytest.approx(windows.report("h200.kj")["total"])


@needs_command
def test_the_command_lists_sensors_and_says_what_it_lacks(windows):
    assert b"integrated GPU" in windows.wine("kerjoule.exe", "sensors").stdout
    assert b"Linux only" in windows.wine("kerjoule.exe", "bench", "--", "linked", status=2).stderr
