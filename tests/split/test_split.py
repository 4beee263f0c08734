"""A sensor that covers the CPU and the GPU, divided between them."""

import csv
import random

import pytest
from conftest import BUILD, by_name, warnings_of, watts

IDLE_W, KERNEL_W, CPU_W = 4, 6, 9
BUILT_IN_GPU = {
    "OCL_ICD_VENDORS": str(BUILD / "tests/lib/libfake-opencl.so"),
    "FAKE_OPENCL_DEVICES": "name=Iris,unified=1",
    "FAKE_OPENCL_KERNEL_W": f"work={KERNEL_W}",
}


def spin(machine, seconds, *more, cpu_w=CPU_W, env=BUILT_IN_GPU):
    program = [BUILD / "tests/bin/spinner", machine.sysroot, seconds, cpu_w, *more]
    return machine.measure(*program, env=env)


def holds(part, power_w):
    return part["power_low_w"] <= power_w <= part["power_high_w"]


def test_a_spinning_thread_is_not_billed_to_the_kernel(machine):
    machine.add_rapl(IDLE_W)
    report = spin(machine, 12, "alone")
    (kernel,), (split,) = report["kernels"], report["splits"]
    assert watts(kernel) == pytest.approx(IDLE_W + KERNEL_W, rel=0.05)
    assert (split["basis"], split["by"]) == ("fitted", "kernels")
    assert split["idle"]["power_w"] == pytest.approx(IDLE_W, rel=0.1)
    assert split["cpu"]["energy_low_j"] < split["cpu"]["energy_j"] < split["cpu"]["energy_high_j"]
    parts_j = sum(split[part]["energy_j"] for part in ("idle", "cpu", "gpu"))
    assert parts_j == pytest.approx(report["total"]["energy_j"])
    assert "cannot tell" not in warnings_of(report)
    (line,) = [
        line for line in machine.kerjoule("report").stdout.splitlines() if "CPU load" in line
    ]
    assert "±" in line


def test_a_thread_that_spins_only_with_the_kernel_needs_a_calibration(machine):
    machine.add_rapl(IDLE_W)
    policy = "sys/devices/system/cpu/cpufreq/policy0"
    machine.write(policy, scaling_cur_freq=3000000, cpuinfo_max_freq=3000000)
    report = spin(machine, 5)
    (kernel,), (split,) = report["kernels"], report["splits"]
    true_j = (IDLE_W + KERNEL_W) * kernel["time_s"]
    assert kernel["energy_low_j"] <= true_j <= kernel["energy_high_j"]
    assert split["basis"] == "shared"
    assert "cannot tell" in warnings_of(report)
    assert "kerjoule calibrate" in warnings_of(report)

    (machine.folder / "calibrated.ini").write_text(f"[response]\nhost_load_w = {CPU_W} 0.1\n")
    report = machine.report("--response", "calibrated.ini")
    assert watts(report["kernels"][0]) == pytest.approx(IDLE_W + KERNEL_W, rel=0.05)
    assert "cannot tell" not in warnings_of(report)


def test_a_gpu_domain_is_used_where_there_is_one(machine):
    machine.add_rapl(IDLE_W + 5)
    machine.add_rapl(1, "uncore", "intel-rapl:0:1")
    report = spin(machine, 2, cpu_w=0)
    assert watts(report["kernels"][0]) == pytest.approx(1 + KERNEL_W, rel=0.05)
    assert report["splits"] == []


def test_the_kernels_of_a_cpu_device_are_its_load(machine):
    machine.add_rapl(IDLE_W)
    report = spin(machine, 2, env={**BUILT_IN_GPU, "FAKE_OPENCL_DEVICES": "type=cpu"})
    assert watts(report["kernels"][0]) == pytest.approx(IDLE_W + KERNEL_W + CPU_W, rel=0.05)
    assert report["splits"] == []


def write_table(machine, name, header, rows):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (machine.folder / name).write_text("\n".join(lines) + "\n")


def test_the_cpu_costs_more_at_a_higher_clock(machine):
    """The host boosts while it waits for a kernel, and is mostly slow while it works alone."""
    chance, rows, launches = random.Random(1), [], []
    for second in range(120):
        running, busy = chance.random() < 0.4, chance.choice([0, 0.25, 0.5])
        mhz = 3000 if running or chance.random() < 0.3 else 1000
        power_w = IDLE_W + KERNEL_W * running + busy * (30 if mhz == 3000 else 5)
        if running:
            launches.append(("work", second, second + 1))
        for tick in range(50):
            noisy_w = power_w + chance.gauss(0, 0.1)
            rows.append((second + (tick + 0.5) / 50, noisy_w, 100 * busy, mhz))
    write_table(machine, "log.csv", "time_s,package_w,cpu_pct,cpu_mhz", rows)
    write_table(machine, "kernels.csv", "name,start_s,end_s", launches)
    report = machine.report("--power", "log.csv", "--kernels", "kernels.csv")
    assert watts(report["kernels"][0]) == pytest.approx(IDLE_W + KERNEL_W, rel=0.05)


def test_load_that_never_lets_up_stays_in_idle(machine):
    chance = random.Random(1)
    running = [chance.random() < 0.4 for _ in range(40)]
    rows = [
        ((tick + 0.5) / 50, IDLE_W + KERNEL_W * running[tick // 50] + chance.gauss(0, 0.1), 100)
        for tick in range(2000)
    ]
    write_table(machine, "log.csv", "time_s,package_w,cpu_pct", rows)
    launches = [("work", second, second + 1) for second in range(40) if running[second]]
    write_table(machine, "kernels.csv", "name,start_s,end_s", launches)
    report = machine.report("--power", "log.csv", "--kernels", "kernels.csv")
    assert watts(report["kernels"][0]) == pytest.approx(IDLE_W + KERNEL_W, rel=0.02)
    assert "cannot tell" not in warnings_of(report)


def write_loads(machine, gpu_load, seed=1, noise_w=0.5):
    """A package with 20 W of CPU and 8 W of GPU. Returns the GPU's mean power."""
    chance, rows = random.Random(seed), []
    for phase in range(60):
        cpu = chance.random() / 2
        gpu = gpu_load(chance, cpu)
        for second in range(5 * phase, 5 * phase + 5):
            package_w = IDLE_W + 20 * cpu + 8 * gpu + chance.gauss(0, noise_w)
            rows.append((second, 100 * cpu, 100 * gpu, max(0.1, package_w), 8 * gpu))
    write_table(machine, "log.csv", "time_s,cpu_pct,gpu_pct,package_w,gpu_w", rows)
    return sum(row[-1] for row in rows) / len(rows)


PACKAGE_ALONE = ("--power", "log.csv", "--column", "package_w")


def test_a_log_is_split_by_its_loads(machine):
    held = 0
    for seed in range(20):
        gpu_w = write_loads(machine, lambda chance, _: chance.random(), seed)
        (split,) = machine.report(*PACKAGE_ALONE)["splits"]
        assert split["gpu"]["power_w"] == pytest.approx(gpu_w, rel=0.1)
        held += holds(split["gpu"], gpu_w)
    assert held >= 18
    assert "memory" in split["gpu"]["covers"]
    assert "GPU plus memory" in machine.kerjoule("report", *PACKAGE_ALONE).stdout


def test_every_format_shows_the_split(machine):
    write_loads(machine, lambda chance, _: chance.random())
    (split,) = machine.report(*PACKAGE_ALONE)["splits"]
    table, page, sheet = (
        machine.kerjoule("report", *PACKAGE_ALONE, "--format", form).stdout
        for form in ("table", "html", "csv")
    )
    parts = by_name(r for r in csv.DictReader(sheet.splitlines()) if r["type"] == "sensor part")
    for name, key in ("GPU plus memory", "gpu"), ("CPU", "cpu"), ("idle", "idle"):
        assert (parts[name]["device"], parts[name]["basis"]) == ("package_w", "fitted")
        for field in "energy_j", "energy_low_j", "energy_high_j":
            assert float(parts[name][field]) == pytest.approx(split[key][field])
    (line,) = [line for line in table.splitlines() if "GPU plus memory" in line]
    assert all(cell.strip() in page for cell in line.split("  "))


def test_a_log_with_a_gpu_sensor_needs_no_split(machine):
    gpu_w = write_loads(machine, lambda chance, _: chance.random())
    report = machine.report("--power", "log.csv")
    assert report["splits"] == []
    assert watts(by_name(report["sensors"])["gpu_w"]) == pytest.approx(gpu_w, rel=0.01)


@pytest.mark.parametrize("noise_w", [0, 1])
@pytest.mark.parametrize(
    "gpu_load", [lambda _, cpu: 2 * cpu, lambda *_: 0.5], ids=["with the CPU", "constant"]
)
def test_loads_that_say_nothing_give_no_figure(machine, gpu_load, noise_w):
    gpu_w = write_loads(machine, gpu_load, noise_w=noise_w)
    report = machine.report(*PACKAGE_ALONE)
    (split,) = report["splits"]
    assert split["gpu"]["energy_j"] is None
    assert holds(split["gpu"], gpu_w)
    assert "cannot tell" in warnings_of(report)


def test_a_gpu_that_is_almost_idle_gets_no_figure(machine):
    gpu_w = write_loads(machine, lambda chance, _: chance.random() / 50, noise_w=2)
    (split,) = machine.report(*PACKAGE_ALONE)["splits"]
    assert split["gpu"]["energy_j"] is None
    assert holds(split["gpu"], gpu_w)
