"""Each family of devices, from its drivers' files to the energy of kernels."""

import tarfile

import fake_trees as trees
import pytest
from conftest import BUILD, LOAD, by_name, watts
from fake_trees import as_this_machine, counted, listing, measure_here

CARD = "pci=0000:03:00.0"
FPGA = "type=accelerator"

# The tree, its OpenCL device, and the kernels' length in milliseconds that its sensor can show.
FAMILIES = [
    (trees.intel_integrated, "unified=1", 30),
    (trees.i915_card, CARD, 30),
    (trees.xe_card, CARD, 30),
    (trees.amd_card, CARD, 60),
    (trees.amd_apu, f"{CARD},unified=1", 30),
    (trees.jetson_orin, "unified=1", 60),
    (trees.jetson_orin_nano, "unified=1", 60),
    (trees.jetson_averaging, "unified=1", 100),
    (trees.jetson_tx2_vendor, "unified=1", 60),
    (trees.odroid_mainline, "unified=1", 60),
    (trees.odroid_vendor, "unified=1", 200),
    (trees.chromebook, "unified=1", 150),
    (trees.acpi_meter, FPGA, 100),
    (trees.cray_node, "type=gpu", 150),
    (trees.xeon_phi, FPGA, 60),
    (trees.intel_pac, f"{FPGA},{CARD}", 60),
    (trees.intel_pac_d5005, FPGA, 60),
    (trees.alveo, f"{FPGA},pci=0000:03:00.1", 60),
]
OTHER_WATTS = {trees.odroid_vendor: (1.5, 1.25), trees.cray_node: (500, 250)}


def on_device(description):
    driver = BUILD / "tests/lib/libfake-opencl.so"
    return {"OCL_ICD_VENDORS": str(driver), "FAKE_OPENCL_DEVICES": description}


def load(milliseconds):
    seconds = max(1, milliseconds / 100)
    return LOAD, seconds, f"hot:40:{milliseconds}", f"warm:15:{milliseconds}"


def kernel_watts(report):
    kernels = by_name(report["kernels"])
    return watts(kernels["hot"]), watts(kernels["warm"])


@pytest.mark.parametrize("build, device, length", FAMILIES, ids=[f[0].__name__ for f in FAMILIES])
def test_kernels_get_their_energy_and_each_joule_counts_once(machine, build, device, length):
    expected = build(machine)
    report = machine.measure(*load(length), env=on_device(device))
    assert counted(report["sensors"]) == expected
    assert kernel_watts(report) == pytest.approx(OTHER_WATTS.get(build, (50, 25)), rel=0.1)


def test_wrong_gpu_the_card_is_matched_by_its_uuid(machine):
    env = as_this_machine(machine, "watts=50; watts=300") | on_device(f"uuid={2:032x}")
    report = measure_here(machine, *load(60), env=env)
    assert counted(report["sensors"]) == {"nvidia1"}
    assert kernel_watts(report) == pytest.approx((300, 300), rel=0.01)


@pytest.mark.parametrize("build", [family[0] for family in FAMILIES])
def test_a_capture_unpacks_into_the_same_machine(machine, build):
    expected = build(machine)
    machine.kerjoule("sensors", "--sysroot", machine.sysroot, "--capture", "machine.tar")
    with tarfile.open(machine.folder / "machine.tar") as archive:
        archive.extractall(machine.folder / "copy")
    machine.sysroot = machine.folder / "copy"
    assert counted(listing(machine)[0]) == expected


def test_a_capture_holds_no_identity(machine):
    trees.acpi_meter(machine)
    trees.chromebook(machine)
    trees.battery(machine, power_now=1, serial_number="SECRET", uevent="SERIAL=SECRET")
    deep = machine.write("sys/devices/" + "bridge/" * 20, uevent="DRIVER=hid\nHID_UNIQ=SECRET")
    trees.hwmon(machine, deep, name="supply", power1_input=5000000)
    machine.kerjoule("sensors", "--sysroot", machine.sysroot, "--capture", "machine.tar")
    saved = (machine.folder / "machine.tar").read_bytes()
    assert b"SECRET" not in saved and b"00:11:22" not in saved
    with tarfile.open(machine.folder / "machine.tar") as archive:
        archive.extractall(machine.folder / "copy")
    assert (machine.folder / "copy/sys/class/hwmon/hwmon2/power1_input").read_text() == "5000000\n"


def test_the_odroid_chips_are_switched_on_and_left_as_found(machine):
    trees.odroid_vendor(machine)
    switch = machine.sysroot / "sys/bus/i2c/drivers/INA231/0-0044/enable"
    assert machine.run("cat", switch).stdout == "1\n"
    assert switch.read_text() == "0\n"


def test_the_xeon_phi_lines_are_in_the_drivers_order(machine):
    lines = [104, 103, 106, 217, 32, 26, 48, 24, 33, 31]
    tails = [""] * 7 + [" 0 995000", " 0 1000000", " 0 1501000"]
    text = "\n".join(f"{w}000000{tail}" for w, tail in zip(lines, tails, strict=True))
    machine.write("sys/class/micras", power=text, prochot="257 300", pwralt="306 50")
    sensors, _ = listing(machine)
    names = ["total", "total-window1", "instant", "pcie", "2x3", "2x4", "vccp", "vddg", "vddq"]
    assert [sensors[f"mic-{name}"]["power_w"] for name in names] == lines[:3] + lines[4:]
    assert counted(sensors) == {"mic-total-window1"}
    assert sensors["mic-total-window1"]["window_s"] == 0.05


@pytest.mark.parametrize(
    "build, period_s", [(trees.jetson_averaging, 0.0066), (trees.jetson_tx2_vendor, 0.00084)]
)
def test_an_averaging_ina3221_is_a_quick_sensor_with_a_lag(machine, build, period_s):
    build(machine)
    module = listing(machine)[0]["VDD_IN"]
    assert module["period_s"] == pytest.approx(period_s, rel=0.01)
    assert module["response"] is module["window_s"] is None
    assert module["lag_s"] > 10 * period_s


@pytest.mark.parametrize(
    "stated", [{"samples": 64, "update_interval": 422}, {}], ids=["stated", "learned"]
)
def test_the_total_has_what_a_filter_still_holds_at_the_end(machine, stated):
    rail = {"in1_label": "VDD_IN", "in1_input": 5000, "curr1_input": trees.lagged(10, 1, 200, 0.42)}
    trees.hwmon(machine, trees.i2c(machine, 0x40), name="ina3221", **rail, **stated)
    (machine.folder / "unknown.ini").write_text("[response]\nconverter_hz = 0\n")
    machine.run(*load(200), env=on_device("unified=1"))
    # Where the chip states nothing, its profile wrongly says that there is no lag.
    for report in machine.report("--response", "unknown.ini"), machine.report():
        kernels = by_name(report["kernels"])
        true_j = (
            10 * report["total"]["duration_s"]
            + 40 * kernels["hot"]["time_s"]
            + 15 * kernels["warm"]["time_s"]
        )
        assert report["total"]["energy_j"] == pytest.approx(true_j, rel=0.04)
        assert kernel_watts(report) == pytest.approx((50, 25), rel=0.1)


@pytest.mark.parametrize("raw, exponent", [(23, 0), (23000, -3)])
def test_a_versal_alveo_is_read_in_the_unit_that_it_states(machine, raw, exponent):
    trees.hwmon(
        machine,
        trees.pci(machine, "0000:03:00.1", "xocl"),
        name="xilinx_v70_gen5x8_qdma_base_2_hwmon_sdm_user",
        power1_label="Total Power",
        power1_input=raw,
        power1_unitm=exponent,
        curr3_input=4000,
        in9_input=3300,
    )
    sensors, _ = listing(machine)
    assert {name: row["power_w"] for name, row in sensors.items()} == pytest.approx({"alveo": 23})


def test_a_tx2s_rails_under_their_mainline_names(machine):
    trees.ina3221(machine, 0x41, ("VDD_IN", 6, 0), ("VDD_SYS_CPU", 1, 0), ("VDD_5V0_DDR", 1, 0))
    trees.ina3221(machine, 0x42, ("VDD_MUX", 2, 0), ("VDD_5V0_IO_SYS", 1, 0))
    sensors, _ = listing(machine)
    assert sensors["VDD_5V0_DDR"]["scope"] == "memory"
    assert sensors["VDD_5V0_IO_SYS"]["other"] == "VDD_MUX"


def test_a_cray_node_leaves_its_parts_to_their_own_drivers(machine):
    trees.cray_node(machine)
    machine.add_rapl(90)
    assert counted(listing(machine)[0]) == {"package-0", "cray-memory", "cray-accel0"}


def test_other_chips_give_watts_only_where_their_channels_belong_together(machine):
    def chip(address, **files):
        trees.hwmon(machine, trees.i2c(machine, address), **files)

    chip(1, name="vague", in1_input=12000, curr1_input=1000)
    chip(2, name="off", power1_input=5000000, power1_enable=0)
    chip(3, name="ina226", in0_input=20, in1_input=12000, curr1_input=500)
    chip(4, name="both", energy1_input=trees.energy(7), power1_input=7000000)
    rails = {"in1_label": "vin", "in1_input": 12000, "curr1_label": "iin", "curr1_input": 1000}
    rails |= {"in2_label": "vout1", "in2_input": 1000, "curr2_label": "iout1", "curr2_input": 9000}
    chip(5, name="pmbus", **rails)
    machine.write("sys/class/dmi/id", product_name="Workstation")
    chip(0x44, name="ina231", power1_input=1250000)
    sensors, _ = listing(machine)
    assert {name: row["power_w"] for name, row in sensors.items()} == pytest.approx(
        {
            "ina226-0-0003-curr1": 6,
            "both-0-0004-energy1": 7,
            "both-0-0004-power1": 7,
            "pmbus-0-0005-iin": 12,
            "pmbus-0-0005-iout1": 9,
            "ina231-0-0044-power1": 1.25,
        },
        rel=0.05,
    )
    assert set(sensors) - counted(sensors) == {"both-0-0004-power1", "pmbus-0-0005-iout1"}
