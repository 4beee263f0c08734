"""Writing follows no planted link, loses nothing, and leaves no files or secrets behind."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD

EXAMPLE = Path(__file__).parents[2] / "examples/h200.kj"
PROGRAM = [BUILD / "tests/bin/opencl-replayed", "in-place"]
NOBODY = 65534
ROOT = ["--sysroot", "root"]
# Each is followed by the path to write, and then by the rest.
WRITERS = {
    "run": (["run", *ROOT, "-o"], ["--", *PROGRAM]),
    "bench": (["bench", *ROOT, "--time-limit", "0.2", "-o"], ["--", *PROGRAM]),
    "report": (["report", EXAMPLE, "-o"], []),
    "compare": (["compare", EXAMPLE, "copy.kj", "-o"], []),
    "capture": (["sensors", *ROOT, "--capture"], []),
    "model": (["model", "fit", "table.csv", "-o"], []),
}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def machine(machine):
    machine.add_rapl(10)
    machine.env.update(
        OCL_ICD_VENDORS=str(BUILD / "tests/lib/libfake-opencl.so"),
        FAKE_OPENCL_DEVICES="unified=1",
        FAKE_OPENCL_KERNEL_W="burn=20,nap=1",
    )
    machine.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    (machine.folder / "copy.kj").write_bytes(EXAMPLE.read_bytes())
    rows = "".join(f"{100 * i},{0.8 + i / 20},{i + i * i / 9}\n" for i in range(1, 9))
    (machine.folder / "table.csv").write_text("clock_mhz,voltage_v,power_w\n" + rows)
    (machine.folder / "private").mkdir()
    (machine.folder / "private/victim").write_text("precious")
    yield machine
    assert os.listdir(machine.folder / "private") == ["victim"]
    assert (machine.folder / "private/victim").read_text() == "precious"


def plant(link, target):
    link.symlink_to(target)
    os.chown(link, NOBODY, NOBODY, follow_symlinks=False)


def write(machine, writer, path, **how):
    before, after = WRITERS[writer]
    return machine.kerjoule(*before, path, *after, **how)


@as_root
@pytest.mark.parametrize("writer", WRITERS)
def test_links_are_not_followed(machine, writer):
    plant(machine.folder / "to-file", "private/victim")
    plant(machine.folder / "to-nothing", "private/new")
    for path in ["to-file", "to-nothing"]:
        assert "link" in write(machine, writer, path, status=2).stderr
    (machine.folder / "out").write_text("earlier")
    plant(machine.folder / "out.old", "private/victim")
    write(machine, writer, "out")


@as_root
@pytest.mark.parametrize("writer", WRITERS)
def test_a_strangers_link_to_a_folder_is_not_followed_but_roots_is(machine, writer):
    plant(machine.folder / "to-folder", "private")
    assert "link" in write(machine, writer, "to-folder/victim", status=2).stderr
    (machine.folder / "own").symlink_to(".")
    write(machine, writer, "own/out")
    assert (machine.folder / "out").stat().st_size


@as_root
def test_roots_links_lead_through_no_others(machine):
    plant(machine.folder / "to-folder", "private")
    (machine.folder / "onward").symlink_to(machine.folder / "to-folder")
    (machine.folder / "loop").symlink_to("loop")
    for path in ["onward/victim", "loop/out"]:
        assert "link" in write(machine, "report", path, status=2).stderr
    (machine.folder / "own").symlink_to(machine.folder / "private")
    write(machine, "report", f"//bin/../..{machine.folder}//own/.././out")  # /bin may be a link
    assert (machine.folder / "out").stat().st_size


@as_root
@pytest.mark.parametrize("writer", WRITERS)
def test_a_hard_link_is_replaced_and_not_written_through(machine, writer):
    os.link(machine.folder / "private/victim", machine.folder / "out")
    write(machine, writer, "out")
    assert (machine.folder / "out").read_bytes() not in (b"", b"precious")


@as_root
def test_the_library_follows_no_link(machine):
    plant(machine.folder / "out.kj", "private/victim")
    words = [BUILD / "tests/bin/measuring", "root", "out.kj", "10", "10"]
    done = subprocess.run(words, cwd=machine.folder, env=machine.env, capture_output=True)
    assert done.returncode == 1 and b"link" in done.stdout


@as_root
def test_a_calibration_follows_no_link(machine):
    machine.kerjoule("calibrate", *ROOT, "--duration", 4)
    (saved,) = machine.folder.glob("data/kerjoule/calibrations/*.ini")
    saved.unlink()
    plant(saved, machine.folder / "private/victim")
    done = machine.kerjoule("calibrate", *ROOT, "--duration", 4, status=2)
    assert "link" in done.stderr


@pytest.mark.parametrize("writer", WRITERS)
def test_only_the_named_file_is_left_and_it_holds_no_environment(machine, writer):
    places = ["TMPDIR", "HOME", "XDG_RUNTIME_DIR", "XDG_CACHE_HOME"]
    env = {**dict.fromkeys(places, str(machine.folder / "private")), "TOKEN": "very-secret"}
    before = set(machine.folder.rglob("*"))
    write(machine, writer, "out", env=env)
    assert {path.name for path in set(machine.folder.rglob("*")) - before} <= {"out", "meter"}
    content = (machine.folder / "out").read_bytes()
    assert b"very-secret" not in content and b"/private" not in content


def test_attempts_on_a_full_disk_keep_the_last_good_recording(machine):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    del machine.env["FAKE_METER"]
    machine.run("true")
    for _ in range(2):
        machine.run("false", status=2, preexec_fn=no_room)
    assert machine.report("kerjoule.kj.old")["run"]["facts"]["command"] == "true"
