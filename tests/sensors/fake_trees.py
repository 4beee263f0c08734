"""Sysfs trees laid out as the drivers lay them out, and the settings that bring them to life."""

import json
import os

from conftest import BUILD, by_name

FAKE_KERNEL = BUILD / "tests/lib/libfake_kernel.so"


def energy(idle_w, part=1, scale=1e6):
    return f"@{{energy {idle_w} {scale} 0 {part}}}"


def power(idle_w, part=1, scale=1e6, window_s=0):
    return f"@{{power {idle_w} {scale} {window_s} {part}}}"


def lagged(idle_w, part, scale, lag_s):
    return f"@{{lagged {idle_w} {scale} {lag_s} {part}}}"


def with_kernel(machine, **settings):
    """The environment for fake_kernel.c."""
    return {"LD_PRELOAD": f"{FAKE_KERNEL} {machine.env['LD_PRELOAD']}", **settings}


def as_this_machine(machine, cards="", **settings):
    """For commands without --sysroot: the tree is /sys, and these are the NVIDIA cards."""
    return with_kernel(
        machine,
        FAKE_SYS=str(machine.sysroot),
        LD_LIBRARY_PATH=str(BUILD / "tests/lib/fake-nvml"),
        FAKE_NVML=cards,
        **settings,
    )


def measure_here(machine, *program, env, options=()):
    machine.kerjoule("run", *options, "--", *program, env=env)
    return machine.report()


def listing(machine, *options, env=None):
    """What `kerjoule sensors` finds: the sensors of energy, and the other series."""
    root = () if env and "FAKE_SYS" in env else ("--sysroot", machine.sysroot)
    found = json.loads(
        machine.kerjoule("sensors", "--format", "json", *root, *options, env=env).stdout
    )
    return by_name(found["sensors"]), by_name(found["series"])


def counted(sensors):
    rows = sensors.values() if isinstance(sensors, dict) else sensors
    return {row["name"] for row in rows if row["counted"]}


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def pci(machine, address, driver):
    uevent = f"DRIVER={driver}\nPCI_SLOT_NAME={address}\nMODALIAS=pci:v0"
    return machine.write(f"sys/devices/pci0000:00/{address}", uevent=uevent)


def i2c(machine, address):
    return machine.write(f"sys/devices/platform/soc/12c60000.i2c/i2c-0/0-{address:04x}")


def hwmon(machine, device, **files):
    chips = machine.write("sys/class/hwmon")
    name = f"hwmon{len(list(chips.iterdir()))}"
    folder = machine.write(device / "hwmon" / name, **files)
    link(folder / "device", device)
    link(chips / name, folder)
    return folder


def drm_card(machine, device, **files):
    folder = machine.write(device / "drm/card0", **files)
    link(folder / "device", device)
    link(machine.sysroot / "sys/class/drm/card0", folder)
    return folder


def battery(machine, name="BAT0", status="Discharging", **files):
    return machine.write(f"sys/class/power_supply/{name}", type="Battery", status=status, **files)


# Each family builds its machine and returns the sensors that count. The part with the accelerator
# idles at 10 W and draws all that kernels add, unless it says otherwise.


def intel_integrated(machine):
    machine.add_rapl(25)
    machine.add_rapl(8, "core", "intel-rapl:0:0", part=0)
    machine.add_rapl(10, "uncore", "intel-rapl:0:1")
    card = drm_card(
        machine,
        pci(machine, "0000:00:02.0", "i915"),
        gt_act_freq_mhz=800,
        gt_cur_freq_mhz=1200,
        gt_max_freq_mhz=1200,
        gt_RP0_freq_mhz=1275,
    )
    machine.write(card / "power", rc6_residency_ms=energy(0.25, part=0, scale=1e3))
    return {"package-0"}


def i915_card(machine):
    device = pci(machine, "0000:03:00.0", "i915")
    hwmon(machine, device, name="i915", energy1_input=energy(10), power1_max=55000000)
    hwmon(machine, device, name="i915_gt0", energy1_input=energy(4))
    return {"i915-03:00.0"}


def xe_card(machine):
    hwmon(
        machine,
        pci(machine, "0000:03:00.0", "xe"),
        name="xe",
        energy1_input=energy(10),
        energy1_label="card",
        energy2_input=energy(4, part=0.8),
        energy2_label="pkg",
    )
    return {"xe-03:00.0"}


def amd_card(machine):
    hwmon(
        machine,
        pci(machine, "0000:03:00.0", "amdgpu"),
        name="amdgpu",
        power1_average=power(10, window_s=0.02),
        power1_label="PPT",
        power1_cap=175000000,
    )
    return {"amdgpu-03:00.0"}


def amd_apu(machine):
    machine.add_rapl(10)
    device = pci(machine, "0000:03:00.0", "amdgpu")
    hwmon(machine, device, name="amdgpu", power1_input=power(10), in1_label="vddnb")
    return {"package-0"}


def ina3221(machine, address, *rails):
    """Rails are a label, idle watts and the part of the load, all at 5 V."""
    files = {"in4_input": 1200, "in7_input": 3600, "curr4_input": 2400}
    for number, (label, idle_w, part) in enumerate(rails, 1):
        files[f"in{number}_label"] = label
        files[f"in{number}_input"] = 5000
        files[f"curr{number}_input"] = power(idle_w, part, scale=200)
    hwmon(machine, i2c(machine, address), name="ina3221", update_interval=6, **files)


def jetson_orin(machine):
    machine.write("sys/firmware/devicetree/base", model="NVIDIA Jetson AGX Orin Developer Kit\0")
    ina3221(machine, 0x40, ("VDD_GPU_SOC", 10, 1), ("VDD_CPU_CV", 2, 0), ("VIN_SYS_5V0", 4, 0))
    ina3221(machine, 0x41, ("NC", 0, 0), ("VDDQ_VDD2_1V8AO", 1, 0), ("NC", 0, 0))
    return {"VDD_GPU_SOC", "VDD_CPU_CV", "VIN_SYS_5V0"}


def jetson_orin_nano(machine):
    ina3221(machine, 0x40, ("VDD_IN", 15, 1), ("VDD_CPU_GPU_CV", 10, 1), ("VDD_SOC", 2, 0))
    return {"VDD_IN"}


def jetson_averaging(machine):
    """With 16 samples, each round of 6.6 ms moves the chip's registers a sixteenth of the way."""
    files = {"in1_label": "VDD_IN", "in1_input": 5000, "curr1_input": lagged(10, 1, 200, 0.102)}
    hwmon(machine, i2c(machine, 0x40), name="ina3221", samples=16, update_interval=106, **files)
    return {"VDD_IN"}


def jetson_tx2_vendor(machine):
    """The device tree asks for 64 samples, in rounds of 0.84 ms."""
    chips = {
        0x40: [("VDD_SYS_GPU", 10, 1), ("VDD_SYS_SOC", 1, 0), ("VDD_4V0_WIFI", 1, 0)],
        0x41: [("VDD_IN", 16, 1), ("VDD_SYS_CPU", 1, 0), ("VDD_SYS_DDR", 1, 0)],
    }
    for address, rails in chips.items():
        device = i2c(machine, address)
        link(machine.sysroot / "sys/bus/i2c/drivers/ina3221x" / device.name, device)
        node = machine.write(f"sys/firmware/devicetree/base/i2c@3160000/ina3221x@{address:x}")
        (node / "ti,continuous-config").write_bytes(bytes.fromhex("00007607"))
        link(device / "of_node", node)
        for number, (label, idle_w, part) in enumerate(rails):
            files = {
                f"rail_name_{number}": label,
                f"in_power{number}_input": lagged(idle_w, part, 1e3, 0.053),
            }
            machine.write(device / f"iio:device{address - 0x40}", **files)
    return {"VDD_IN"}


ODROID = {"odroid-a15", "odroid-memory", "odroid-gpu", "odroid-a7"}


def odroid_mainline(machine):
    machine.write("sys/firmware/devicetree/base", model="Hardkernel Odroid XU3\0")
    for address in (0x40, 0x41, 0x44, 0x45):
        watts = power(10, window_s=0.035) if address == 0x44 else 500000
        files = {"in0_input": 5, "in1_input": 1000, "curr1_input": 500, "update_interval": 35}
        hwmon(machine, i2c(machine, address), name="ina231", power1_input=watts, **files)
    return ODROID


def odroid_vendor(machine):
    """The GPU idles at 1.1 W, and kernels add a hundredth of their watts."""
    for address, name in {0x40: "arm", 0x41: "mem", 0x44: "g3d", 0x45: "kfc"}.items():
        device = machine.write(
            i2c(machine, address),
            sensor_name=f"sensor_{name}",
            sensor_W="@1.{power 0.1 1e6 0.263808 0.01}" if name == "g3d" else "0.500000",
            update_period="263808 usec",
            enable=0,
        )
        link(machine.sysroot / "sys/bus/i2c/drivers/INA231" / device.name, device)
    return ODROID


def chromebook(machine):
    current = power(10, scale=-1e5, window_s=0.1)
    folder = battery(machine, "sbs-20-000b", voltage_now=10000000, current_now=current)
    hwmon(machine, folder, name="sbs_20_000b", power1_input=10000000)
    battery(machine, "hid-00:11:22:33:44:55-battery", scope="Device", power_now=1000)
    return {"battery-sbs-20-000b"}


def acpi_meter(machine):
    device = machine.write(
        "sys/devices/LNXSYSTM:00/ACPI000D:00",
        name="power_meter",
        power1_average=power(10, window_s=0.1),
        power1_average_interval=100,
        power1_serial_number="SECRET",
    )
    hwmon(machine, device)
    return {"power_meter-power1"}


def cray_node(machine):
    """Its counters move in whole joules, so the accelerator idles at 100 W and draws tenfold."""
    machine.write(
        "sys/cray/pm_counters",
        raw_scan_hz=10,
        energy=energy(400, 10, 1) + " J 1700000000000000 us",
        cpu_energy=energy(90, 0, 1) + " J",
        memory_energy=energy(50, 0, 1) + " J",
        accel0_energy=energy(100, 10, 1) + " J",
    )
    return {"cray-cpu", "cray-memory", "cray-accel0"}


def xeon_phi(machine):
    totals = "{power 10 1e6 0.05}\n{power 10 1e6 0.3}\n{power 10 1e6 0}\n217000000\n"
    inputs = "2000000\n3000000\n5000000\n"
    rails = "2400000 0 995000\n3300000 0 1000000\n3200000 0 1501000"
    machine.write(
        "sys/class/micras", power=f"@{totals}{inputs}{rails}", prochot="257\n50", pwralt="306\n300"
    )
    return {"mic-total"}


def intel_pac(machine):
    controller = pci(machine, "0000:03:00.0", "dfl-pci") / "spi0.0/n3000bmc-hwmon.1.auto"
    files = {"in2_label": "12V Backplane Voltage", "in2_input": 12000}
    files |= {"curr2_label": "12V Backplane Current", "curr2_input": 500}
    files |= {"power1_label": "Board Power", "power1_input": power(10)}
    hwmon(machine, machine.write(controller), name="n3000bmc_hwmon", **files)
    return {"n3000bmc_hwmon-Board-Power"}


def intel_pac_d5005(machine):
    files = {}
    rails = [("FPGA Core", 2, 0.9), ("12v Backplane", 4, 0.5), ("12v AUX", 6, 0.5)]
    for number, (rail, idle_w, part) in enumerate(rails):
        files |= {f"in{number + 3}_label": f"{rail} Voltage", f"in{number + 3}_input": 10000}
        files[f"curr{number + 1}_label"] = f"{rail} Current"
        files[f"curr{number + 1}_input"] = power(idle_w, part, scale=100)
    hwmon(machine, pci(machine, "0000:03:00.0", "dfl-pci"), name="d5005bmc_hwmon", **files)
    return {"d5005bmc_hwmon-12v-Backplane", "d5005bmc_hwmon-12v-AUX"}


def alveo(machine):
    for function, side in enumerate(["mgmt", "user"]):
        hwmon(
            machine,
            pci(machine, f"0000:03:00.{function}", "xocl"),
            name=f"xilinx_u250_gen3x16_{side}",
            power1_input=power(10),
            power1_label="POWER",
            power1_average=99000000,
            power2_input=215000000,
            curr3_input=4000,
            in9_input=850,
        )
    return {"alveo"}
