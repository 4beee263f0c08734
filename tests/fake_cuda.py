"""Where the fake CUDA driver's parts are built. See cuda/program.c for the program's steps."""

from conftest import BUILD, SANITIZED

PROGRAM = BUILD / "tests/bin/cuda_program"
COPY = BUILD / "tests/lib/libcuda-hook-copy.so"
# The product's hook is never built with sanitizers, so they get a copy that is.
HOOKED_PROGRAM = (
    ["env", f"CUDA_INJECTION64_PATH={COPY}", f"NVTX_INJECTION64_PATH={COPY}", PROGRAM]
    if SANITIZED
    else [PROGRAM]
)
CUPTI = (BUILD / "tests/cuda/cupti/libcupti.so.13").resolve()
WITH_CUPTI = {"KERJOULE_CUPTI": str(CUPTI)}


def add_card(machine, number=0, idle_w=100, part=1):
    """A live energy counter at the address of one of the fake GPUs. Returns its device folder."""
    address = f"0000:{0x3A + number:x}:00.0"
    device = f"sys/devices/pci0000:00/{address}"
    machine.write(device, uevent=f"PCI_SLOT_NAME={address}")
    power = f"@{{energy {idle_w} 1e6 0 {part}}}"
    hwmon = machine.write(f"{device}/hwmon/hwmon{number}", name="xe", energy1_input=power)
    (hwmon / "device").symlink_to("../..")
    (machine.write("sys/class/hwmon") / hwmon.name).symlink_to(hwmon)
    return device
