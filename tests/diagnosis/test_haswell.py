"""A Haswell Iris under i915, which has no throttle reasons: from sysfs files to findings."""

import pytest
from conftest import BUILD, LOAD

IRIS = {
    "OCL_ICD_VENDORS": str(BUILD / "tests/lib/libfake-opencl.so"),
    "FAKE_OPENCL_DEVICES": "name=Iris 5100,unified=1",
    "FAKE_OPENCL_KERNEL_W": "blur=1",
}


def haswell(machine, granted, requested, cpu_w=2, limit=1275, parked=200):
    """While a kernel runs the GPU has these clocks and draws 8 W; between kernels it is parked."""
    machine.write(
        "sys/class/drm/card0",
        gt_act_freq_mhz=f"@{{power {parked} 1 0 {granted - parked}}}",
        gt_cur_freq_mhz=f"@{{power {parked} 1 0 {requested - parked}}}",
        gt_max_freq_mhz=limit,
        gt_RP0_freq_mhz=1275,
    )
    package = machine.add_rapl(cpu_w + 3, part=8)
    (package / "constraint_0_power_limit_uw").write_text("28000000\n")
    machine.add_rapl(cpu_w, "core", "intel-rapl:0:0", part=0)
    machine.add_rapl(0.2, "uncore", "intel-rapl:0:1", part=8)
    machine.write("proc", stat=f"@cpu {{energy {cpu_w * 5} 1 0 0}} 0 0 0 0 0 0")


def launch(machine, *choices, rounds=1, batch=200, pause_ms=0):
    return machine.measure(
        BUILD / "tests/bin/launcher", rounds, batch, pause_ms, *choices, env=IRIS
    )


def about_the_clock(report):
    """The fake driver's kernels sleep, so on a busy machine they have true jitter besides."""
    return [finding for finding in report["findings"] if finding["cause"] != "other_jitter"]


@pytest.mark.parametrize("parked", [200, 0])
def test_short_bursts(machine, parked):
    haswell(machine, granted=800, requested=800, parked=parked)
    report = launch(machine, "64:6", rounds=70, batch=1, pause_ms=25)
    [finding] = about_the_clock(report)
    assert finding["cause"] == "short_bursts"
    assert finding["busy_share"] < 0.5
    assert "1275 MHz" in finding["evidence"]
    assert report["kernels"][0]["clock_hz"] == pytest.approx(800e6, rel=0.1)


def test_a_clock_parked_between_kernels_is_not_theirs(machine):
    haswell(machine, granted=1275, requested=1275)
    assert about_the_clock(launch(machine, "64:6", rounds=70, batch=1, pause_ms=25)) == []


def test_a_busy_cpu_takes_the_package_budget(machine):
    haswell(machine, granted=800, requested=1275, cpu_w=17)
    [finding] = about_the_clock(launch(machine, "64:6"))
    assert (finding["cause"], finding["reported"]) == ("cpu_budget", False)
    assert finding["cpu_power_w"] == pytest.approx(17, rel=0.05)
    assert finding["cpu_load"] == pytest.approx(0.85, rel=0.1)
    assert "limit of 28.0 W" in finding["evidence"]
    table = machine.kerjoule("report").stdout
    assert "Iris 5100 was most likely held back because the CPU" in table


def test_jitter_that_is_not_the_clock(machine):
    haswell(machine, granted=1275, requested=1275)
    report = launch(machine, "64:5.2", "64:6.3")
    [finding] = report["findings"]
    assert (finding["cause"], finding["kernel"]) == ("other_jitter", "blur")
    assert "the clock does not explain this" in finding["summary"]
    assert "The clock stayed at 1275 MHz" in finding["evidence"]


def test_a_limit_set_by_the_user(machine):
    haswell(machine, granted=800, requested=800, limit=800)
    [finding] = about_the_clock(launch(machine, "64:6", batch=100))
    assert (finding["cause"], finding["clock_limit_hz"]) == ("clock_limit", 800e6)


def test_a_busy_gpu_whose_driver_asks_for_little(machine):
    haswell(machine, granted=800, requested=800)
    [finding] = about_the_clock(launch(machine, "64:20", batch=40))
    assert finding["cause"] == "governor"


def test_sizes_have_spreads_of_their_own(machine):
    haswell(machine, granted=1275, requested=1275)
    [kernel] = launch(machine, "64:1", "65:1", "66:30", "4096:2", batch=60)["kernels"]
    assert kernel["spread"]["size"] == 66
    assert kernel["spread"]["shortest_s"] >= 0.0299
    assert [size["spread"]["size"] for size in kernel["sizes"]] == [66, 4096]


def test_uneven_kernels_on_a_cpu_below_its_turbo_clock_are_usual(machine):
    machine.add_rapl(10)
    machine.write(
        "sys/devices/system/cpu/cpufreq/policy0",
        scaling_cur_freq=2_600_000,
        scaling_max_freq=4_200_000,
        cpuinfo_max_freq=4_200_000,
    )
    report = machine.measure(LOAD, 1, "hot:20:5", env={"OCL_ICD_VENDORS": "pocl.icd"})
    assert report["kernels"][0]["clock_hz"] == 2.6e9
    assert report["findings"] == []


def test_a_card_does_not_get_the_clock_of_the_built_in_gpu(machine):
    haswell(machine, granted=200, requested=200)
    card = IRIS | {"FAKE_OPENCL_DEVICES": "name=Arria 10,type=accelerator"}
    report = machine.measure(BUILD / "tests/bin/launcher", 1, 30, 0, "64:6", env=card)
    assert report["kernels"][0]["clock_hz"] is None
    assert report["findings"] == []
