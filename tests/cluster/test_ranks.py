"""A recording per rank, and their merged report."""

import os
import subprocess

import pytest
from conftest import BUILD, KERJOULE, LOAD, by_name, warnings_of, watts

FAKE_DRIVER = {
    "OCL_ICD_VENDORS": str(BUILD / "tests/lib/libfake-opencl.so"),
    "FAKE_OPENCL_DEVICES": "type=cpu,name=socket",
}


def start_rank(machine, rank, size, *program, prefix=(), env=None, options=None):
    srun = {"SLURM_PROCID": str(rank), "SLURM_STEP_NUM_TASKS": str(size)}
    options = ["--sysroot", machine.sysroot] if options is None else options
    return subprocess.Popen(
        [*prefix, KERJOULE, "run", *options, "--", *map(str, program)],
        cwd=machine.folder,
        env={**machine.env, **FAKE_DRIVER, **srun, **(env or {})},
        stdout=subprocess.DEVNULL,
    )


def merged(machine, ranks=()):
    assert [rank.wait(timeout=120) for rank in ranks] == [0] * len(ranks)
    return machine.report(*sorted(machine.folder.glob("*.kj")))


def test_four_mpi_ranks_count_the_node_once_and_are_fitted_together(machine):
    machine.add_rapl(idle_w=10)
    preload = machine.env.pop("LD_PRELOAD")
    script = f"exec '{LOAD}' 3 own$OMPI_COMM_WORLD_RANK:20:$((11 + 4 * OMPI_COMM_WORLD_RANK))"
    done = subprocess.run(
        ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo"]
        + ["-n", "4", "-x", f"LD_PRELOAD={preload}", KERJOULE, "run", "--sysroot", machine.sysroot]
        + ["--", "sh", "-c", script],
        cwd=machine.folder,
        env={**machine.env, **FAKE_DRIVER},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("kerjoule report kerjoule.*.kj") == 1
    launches = {line.split()[0]: int(line.split()[1]) for line in done.stdout.splitlines()}
    report = merged(machine)
    assert {row["name"]: row["launches"] for row in report["kernels"]} == launches
    ranks = report["cluster"]["ranks"]
    assert {f"own{row['rank']}": row["launches"] for row in ranks} == launches
    assert [sensor["name"] for sensor in report["sensors"]] == ["package-0"]
    true_j = 10 * report["total"]["duration_s"] + 20 * sum(row["time_s"] for row in ranks)
    assert report["total"]["energy_j"] == pytest.approx(true_j, rel=0.05)
    assert report["cluster"]["nodes"][0]["energy_j"] == pytest.approx(report["total"]["energy_j"])
    assert sum(row["energy_j"] for row in ranks) + report["total"]["outside_j"] == pytest.approx(
        report["total"]["energy_j"]
    )
    machine.env["LD_PRELOAD"] = preload
    assert "1 of the job's 4 ranks" in warnings_of(machine.report("kerjoule.2.kj"))


def test_a_ranks_estimate_is_marked(machine):
    gpu = {"FAKE_OPENCL_DEVICES": "name=card"}
    ranks = [start_rank(machine, rank, 2, LOAD, 0.2, "work:20:10", env=gpu) for rank in (0, 1)]
    assert not any(row["estimated"] for row in merged(machine, ranks)["cluster"]["ranks"])
    words = ["kerjoule.0.kj", "kerjoule.1.kj", "--tdp", 100]
    assert [row["estimated"] for row in machine.report(*words)["cluster"]["ranks"]] == [True] * 2
    table = machine.kerjoule("report", *words).stdout.splitlines()
    assert [line.split()[-1] for line in table if line.startswith("  rank ")] == ["est."] * 2


def test_a_later_rank_carries_on_a_wrapping_counter(machine):
    machine.add_rapl(idle_w=50, wrap=40_000_000)
    ranks = [start_rank(machine, 0, 2, "sleep", 1), start_rank(machine, 1, 2, "sleep", 2)]
    total = merged(machine, ranks)["total"]
    assert total["duration_s"] >= 2 and not total["gaps"]
    assert watts(total) == pytest.approx(50, rel=0.02)


def test_ranks_that_each_see_only_their_own_card(machine):
    ranks = []
    for rank in 0, 1:
        uuid = f"0000000{rank}-0000-0000-0000-000000000000"
        env = {
            "LD_LIBRARY_PATH": str(BUILD / "tests/lib/fake-nvml"),
            "FAKE_NVML": f"watts={100 + 200 * rank} uuid=GPU-{uuid} bus={rank + 1}",
            "FAKE_OPENCL_DEVICES": f"name=card,uuid={uuid.replace('-', '')}",
        }
        options = ["--sensor", "nvidia0"]
        ranks.append(start_rank(machine, rank, 2, LOAD, 1, "work:0:20", env=env, options=options))
    report = merged(machine, ranks)
    assert [watts(row) for row in report["cluster"]["ranks"]] == pytest.approx([100, 300], rel=0.03)
    (work,) = report["cluster"]["kernels"]
    assert work["devices"] == 2
    assert work["energy_j"] == pytest.approx(sum(row["energy_j"] for row in report["kernels"]))
    assert not report["total"]["gaps"]


def can_name_hosts():
    return os.geteuid() == 0 and subprocess.run(["unshare", "--uts", "true"]).returncode == 0


@pytest.mark.skipif(not can_name_hosts(), reason="needs a host name of its own")
def test_each_node_counts_its_own_sensors(machine):
    machine.add_rapl(idle_w=10, part=0)
    ranks = [
        start_rank(
            machine,
            rank,
            3,
            LOAD,
            1,
            "work:0:20",
            prefix=["unshare", "--uts", "sh", "-c", f'hostname {node}; exec "$@"', "sh"],
        )
        for rank, node in enumerate(["east", "west", "west"])
    ]
    report = merged(machine, ranks)
    sensors, nodes = by_name(report["sensors"]), by_name(report["cluster"]["nodes"])
    assert sensors.keys() == {"east/package-0", "west/package-0"}
    assert all(
        row["counted"] and watts(row) == pytest.approx(10, rel=0.02) for row in sensors.values()
    )
    assert (nodes["east"]["ranks"], nodes["west"]["ranks"]) == (1, 2)
    assert {row["name"]: row["sensors"] for row in report["devices"]} == {
        "east/socket": ["east/package-0"],
        "west/socket": ["west/package-0"],
    }
    table = machine.kerjoule("report", *machine.folder.glob("*.kj")).stdout
    assert "rank 2 on west" in table and max(map(len, table.splitlines())) <= 100


def test_recordings_of_different_runs_are_not_merged(machine):
    machine.run("true")
    machine.run("true")
    machine.run("true", env={"PMI_RANK": "0", "PMI_SIZE": "2"})
    for other, cause in [
        ("kerjoule.kj.old", "same time"),
        ("kerjoule.kj", "same rank"),
        ("kerjoule.0.kj", "differ in size"),
    ]:
        assert cause in machine.kerjoule("report", "kerjoule.kj", other, status=2).stderr


def test_a_batch_script_is_not_a_rank(machine):
    assert "Total" in machine.run("true", env={"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}).stderr
    assert (machine.folder / "kerjoule.kj").exists()
