"""What the end-to-end tests share: the built command, and a machine with live fake sensors."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("KERJOULE_BUILD", Path(__file__).parent.parent / "build")).resolve()
SANITIZED = bool(os.environ.get("KERJOULE_SANITIZE"))
KERJOULE = BUILD / "kerjoule"
LOAD = BUILD / "tests/bin/load"  # see load/load.c
RAPL_RANGE = 262143328850

# A background job inherits an ignored SIGINT, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Machine:
    """A folder to work in, with an empty sysroot. See load/live_files.c for live sensor files."""

    def __init__(self, folder):
        self.folder = folder
        self.sysroot = folder / "root"
        (self.sysroot / "sys").mkdir(parents=True)
        self.write("proc", stat="cpu  0 0 0 0 0 0 0")  # the real load is not this machine's
        self.env = {
            **{key: value for key, value in os.environ.items() if not key.startswith("SUDO_")},
            "FAKE_METER": str(folder / "meter"),
            "LD_PRELOAD": str(BUILD / "tests/lib/liblive_files.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "XDG_DATA_HOME": str(folder / "data"),
            "OPENBLAS_NUM_THREADS": "1",
        }

    def write(self, folder, **files):
        """Creates files in a folder of the sysroot, and returns the folder."""
        path = self.sysroot / folder
        path.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (path / name).write_text(f"{text}\n")
        return path

    def add_rapl(self, idle_w, name="package-0", zone="intel-rapl:0", part=1, wrap=RAPL_RANGE):
        """A live counter: idle power, plus `part` of what the programs draw from the fake meter."""
        return self.write(
            f"sys/class/powercap/{zone}",
            name=name,
            max_energy_range_uj=wrap,
            energy_uj=f"@{{energy {idle_w} 1e6 {wrap} {part}}}",
        )

    def start(self, *arguments, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen(
            [KERJOULE, *map(str, arguments)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            **options,
        )

    def kerjoule(self, *arguments, status=0, **options):
        """Runs the command to its end and checks its status."""
        process = self.start(*arguments, **options)
        try:
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
        assert process.returncode == status, err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def run(self, *program, options=(), **how):
        return self.kerjoule("run", "--sysroot", self.sysroot, *options, "--", *program, **how)

    def report(self, *arguments):
        return json.loads(self.kerjoule("report", "--format", "json", *arguments).stdout)

    def measure(self, *program, **how):
        """Records a program and returns the JSON report."""
        self.run(*program, **how)
        return self.report()


def by_name(rows):
    return {row["name"]: row for row in rows}


def watts(row):
    """The mean power of a kernel, a region, a sensor or the total."""
    return row["energy_j"] / row.get("time_s", row.get("duration_s"))


def warnings_of(report):
    return "\n".join(report["warnings"])


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
