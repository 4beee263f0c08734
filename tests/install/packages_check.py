"""The .deb, the wheel and `pip install` from git. Each builds the product again and the last two
reach PyPI, so `.ci/run` runs this file by name, and `make test` does not."""

import sys
from pathlib import Path

from conftest import BUILD
from installed import check_main_job, output

SOURCE = Path(__file__).resolve().parents[2]
REGION = "import kerjoule\nwith kerjoule.region('part'): pass"


def new_pip(machine):
    output(sys.executable, "-m", "venv", machine.folder / "venv")
    return machine.folder / "venv/bin/pip"


def check_environment(machine):
    check_main_job(machine, machine.folder / "venv/bin/kerjoule")
    report = machine.measure(machine.folder / "venv/bin/python", "-c", REGION)
    assert [row["name"] for row in report["regions"]] == ["part"]


def test_the_deb(machine):
    output("cpack", "-B", machine.folder, cwd=BUILD)
    (deb,) = machine.folder.glob("*.deb")
    assert "liblapacke" in output("dpkg-deb", "--field", deb, "Depends")
    assert "/udev/rules.d" not in output("dpkg-deb", "--contents", deb)
    output("dpkg-deb", "--extract", deb, machine.folder / "system")
    check_main_job(machine, machine.folder / "system/usr/bin/kerjoule")


def test_the_wheel(machine):
    pip = new_pip(machine)
    output(pip, "wheel", "--no-deps", "--wheel-dir", machine.folder, SOURCE)
    output(pip, "install", "--no-index", *machine.folder.glob("*.whl"))
    check_environment(machine)


def test_pip_install_from_git(machine):
    commit = output("git", "-C", SOURCE, "rev-parse", "HEAD").strip()
    output(new_pip(machine), "install", f"git+file://{SOURCE}@{commit}")
    check_environment(machine)
