"""Board files, with each chip behind umockdev."""

import time

import pytest
from benches import SOURCE, check_kernels, fake_bus, listing, refusal, write_board
from conftest import by_name, warnings_of, watts


def one_rail(chip, sense, voltage, shunt_ohm=0.01):
    kind, address = chip.split(",")[0].split("@")
    return (
        f"[chip u1]\ntype = {kind}\naddress = 0x{address}\n"
        f"[rail main]\nsense = u1.{sense}\nshunt_ohm = {shunt_ohm}\nvoltage = u1.{voltage}\n"
    )


def ltc2990_rail():
    return one_rail("ltc2990@4e", "v1-v2", "v3") + "divider = 4\n"


def value_of(entry):
    return entry.get("voltage_v", entry.get("temperature_c"))


@pytest.mark.parametrize(
    ("chip", "board", "writes"),
    [
        ("ina226@40", one_rail("ina226@40", "shunt", "bus"), []),
        ("ina231@41,setting=4120", one_rail("ina231@41", "shunt", "bus"), ["41 00 4127"]),
        ("ina3221@42,setting=4127", one_rail("ina3221@42", "shunt3", "bus3"), ["42 00 5127"]),
        ("ltc2990@4e", ltc2990_rail(), ["4e 01 1a", "4e 02 01"]),
    ],
    ids=["ina226", "ina231", "ina3221", "ltc2990"],
)
def test_a_chip_gives_kernel_energy_with_only_the_writes_it_needs(machine, chip, board, writes):
    with fake_bus(machine, chip) as bus:
        options = ["--board", write_board(machine, board)]
        report = check_kernels(machine, options, 3, 120, tolerance=0.05, env=bus.env)
    assert [row["name"] for row in report["sensors"] if row["counted"]] == ["i2c:kit"]
    assert bus.lines("write") == writes
    assert bus.lines("address") == [chip.split("@")[1][:2]]


def test_an_ltc2977_gives_kernel_energy_beside_another_master_and_gets_only_pages(machine):
    board = write_board(machine, one_rail("ltc2977@5c", "vout1", "vout0", 0.001))
    with fake_bus(machine, "ltc2977@5c,rival") as bus:
        check_kernels(machine, ["--board", board], 8, 400, tolerance=0.06, env=bus.env)
    assert set(bus.lines("write")) == {"5c 00 00", "5c 00 01", "5c 00 06"}


def test_an_ltc2977_is_left_on_the_page_it_was_on(machine):
    board = write_board(machine, "[chip u1]\ntype = ltc2977\naddress = 0x5c\nchannels = vout2")
    with fake_bus(machine, "ltc2977@5c,setting=5") as bus:
        assert value_of(listing(machine, "--board", board, env=bus.env)["i2c:kit-u1.vout2"]) == 1
    assert set(bus.lines("write")[0::2]) == {"5c 00 02"}
    assert set(bus.lines("write")[1::2]) == {"5c 00 05"}


VECTORS = {
    "ltc2990@4c,6=8ccd,8=aaab,a=ffff,e=8a3d,4=8190": {
        "v1": 1.00007, "v2": 3.33348, "v3": -305.18e-6, "vcc": 3.29988, "temperature": 25,
    },
    "ltc2990@4d,6=8203,a=fdfd,4=9d80": {
        "v1-v2": 0.0100013, "v3-v4": -0.0100013, "temperature": -40,
    },
    "ltc2990@4e,6=bfff,a=8190": {"v1-v2": 0.318158, "tr2": 25},
    "ltc2977@5c,8b=2000,28b=1ccd,48b=399a,18b=d280,88=d300,8d=d7c0": {
        "vout0": 1, "vout2": 0.90002, "vout4": 1.80005, "vout1": 0.01, "vin": 12, "temperature": -1,
    },
    "ltc2977@5d,88=f320,8d=eb20,18b=8000": {"vin": 200, "temperature": 100, "vout1": 0},
    "ltc2977@5e,88=fb20": {"vin": 400},
    "ina226@40,1=1f40,2=0320": {"shunt": 0.02, "bus": 1},
    "ina231@41,1=e0c0,2=2570": {"shunt": -0.02, "bus": 11.98},
    "ina3221@42,1=0fa0,3=f060,6=1388": {"shunt1": 0.02, "shunt2": -0.02, "bus3": 5},
    "max1619@18,0=19,1=7f": {"local": 25, "remote": 127},
    "max1619@29,1=e7": {"remote": -25},
}  # fmt: skip


@pytest.mark.parametrize("chip", VECTORS)
def test_register_values_decode_as_the_data_sheets_say(machine, chip):
    kind, address = chip.split(",")[0].split("@")
    text = f"[chip u1]\ntype = {kind}\naddress = 0x{address}\nchannels = {' '.join(VECTORS[chip])}"
    with fake_bus(machine, chip) as bus:
        found = listing(machine, "--board", write_board(machine, text), env=bus.env)
    for channel, expected in VECTORS[chip].items():
        assert value_of(found[f"i2c:kit-u1.{channel}"]) == pytest.approx(expected, 1e-5, 1e-6)
    assert kind != "max1619" or not bus.lines("write")


@pytest.mark.parametrize(
    ("chip", "sense", "voltage", "timing"),
    [
        ("ina226@40,setting=4527", "shunt", "bus", (0.0352, 0.0352, "ina2xx")),
        ("ina3221@40,setting=7127", "shunt1", "bus1", (0.0066, 0.0066, "ina2xx")),
        ("ina3221@40,setting=7527", "shunt1", "bus1", (0.0066, None, None)),
    ],
)
def test_averaging_widens_an_ina226s_window_but_lags_an_ina3221(
    machine, chip, sense, voltage, timing
):
    board = write_board(machine, one_rail(chip, sense, voltage))
    with fake_bus(machine, chip) as bus:
        total = listing(machine, "--board", board, env=bus.env)["i2c:kit"]
    assert (total["period_s"], total["window_s"], total["response"]) == pytest.approx(timing)


def test_only_the_rails_of_the_total_add_up(machine):
    rails = "".join(
        f"[rail {name}]\nsense = u1.shunt{number}\nshunt_ohm = {ohm}\nvoltage = u1.bus{number}\n"
        for number, (name, ohm) in enumerate([("slot", 0.01), ("aux", 0.005), ("core", 0.02)], 1)
    )
    board = write_board(
        machine, f"total = slot + aux\n[chip u1]\ntype=ina3221\naddress=64\n{rails}"
    )
    with fake_bus(machine, "ina3221@40") as bus:
        report = machine.measure("sleep", 0.3, options=["--board", board], env=bus.env)
    assert watts(report["total"]) == pytest.approx(36)
    assert watts(by_name(report["sensors"])["i2c:kit-core"]) == pytest.approx(6)


def test_the_arria_10_file_gives_volts_and_temperatures_but_no_watts(machine):
    board = machine.folder / "arria.ini"
    text = (SOURCE / "data/boards/arria10-gx.ini").read_text().replace("bus = 1 ", "bus = 219 ")
    board.write_text(text)
    with fake_bus(machine, "ltc2990@4e", "ltc2977@5c", "max1619@18") as bus:
        found = listing(machine, "--board", board, env=bus.env)
        table = machine.kerjoule("sensors", "--board", board, env=bus.env).stdout
        for blank, filled in [
            ("total =", "total = core"),
            ("address =  ", "address = 0x18"),
            ("sense =", "sense = ltc2977.vout1"),
            ("shunt_ohm =", "shunt_ohm = 0.001"),
            ("voltage =", "voltage = ltc2977.vout0"),
        ]:
            text = text.replace(blank, filled)
        board.write_text(text)
        filled = listing(machine, "--board", board, env=bus.env)
    assert value_of(found["i2c:arria10-ltc2990.temperature"]) == 41.5
    assert value_of(found["i2c:arria10-ltc2977.vout4"]) == 2
    assert found["i2c:arria10"]["power_w"] is found["i2c:arria10-core"]["power_w"] is None
    assert "fill in sense for rail core at line" in found["i2c:arria10-core"]["problem"]
    assert "i2c:arria10-ltc2977.vout4" in table
    assert filled["i2c:arria10"]["power_w"] == pytest.approx(12)
    assert value_of(filled["i2c:arria10-max1619.remote"]) == 62


@pytest.mark.parametrize(
    ("chip", "board", "cause"),
    [
        ("max1619@4e", ltc2990_rail(), "another kind of chip"),
        ("ina3221@40,setting=0", one_rail("ina226@40", "shunt", "bus"), "another kind of chip"),
        ("ltc2977@5c,e7=0210", one_rail("ltc2977@5c", "vout1", "vout0"), "another kind of chip"),
        ("ltc2977@5b", one_rail("ltc2977@5b", "vout1", "vout0"), "reaches every such chip"),
        ("ina226@41", one_rail("ina226@40", "shunt", "bus"), "does not answer"),
        ("ina226@45", one_rail("ina226@45", "shunt", "bus"), "a kernel driver owns"),
    ],
    ids=["max1619", "ina3221", "ltc2974", "global", "absent", "owned"],
)
def test_the_wrong_chip_is_named_and_never_written_to(machine, chip, board, cause):
    with fake_bus(machine, chip) as bus:
        total = listing(machine, "--board", write_board(machine, board), env=bus.env)["i2c:kit"]
    assert total["power_w"] is None
    assert cause in total["problem"]
    assert not bus.lines("write")
    assert len(bus.lines("address")) == 1


@pytest.mark.parametrize(
    ("chip", "board", "cause"),
    [
        ("ltc2977@5c", one_rail("ltc2977@5c", "vout3", "vout0"), "a rail and not a shunt"),
        ("ina226@40,1=7fff", one_rail("ina226@40", "shunt", "bus"), "more than its chip can read"),
    ],
    ids=["no shunt", "clipped"],
)
def test_a_channel_that_cannot_show_the_current_gives_no_energy(machine, chip, board, cause):
    with fake_bus(machine, chip) as bus:
        options = ["--board", write_board(machine, board)]
        report = machine.measure("sleep", 0.2, options=options, env=bus.env)
    assert report["total"]["energy_j"] is None
    assert cause in warnings_of(report)


def test_a_chip_that_loses_power_leaves_a_gap_and_is_started_again(machine):
    board = write_board(machine, ltc2990_rail())
    with fake_bus(machine, "ltc2990@4e") as bus:
        options = ["--sysroot", machine.sysroot, "--board", board]
        run = machine.start("run", *options, "sh", "-c", "echo; sleep 7", env=bus.env)
        run.stdout.readline()
        bus.power(False)
        time.sleep(2.5)
        bus.power(True)
        run.communicate(timeout=60)
    report = machine.report()
    assert watts(report["total"]) == pytest.approx(12, rel=0.002)
    assert 1 < report["total"]["duration_s"] < 6
    assert bus.lines("write") == ["4e 01 1a", "4e 02 01"] * 2


def test_a_board_file_as_people_save_it_reads_the_same(machine):
    board = machine.folder / "kit.ini"
    board.write_bytes(
        b"\xef\xbb\xbf[Board]\r\n  Bus = /dev/i2c-219 # the Pi's\r\n\r\n[Rail Main]\r\n"
        b"\tSense = U1.Shunt\r\n\tShunt_Ohm = 0,01 ; 1 %\r\n\tvoltage_v: 12\r\n"
        b"[CHIP u1]\r\n  type = Ina226\r\n  address = 0X40"
    )
    with fake_bus(machine, "ina226@40") as bus:
        assert listing(machine, "--board", board, env=bus.env)["i2c:board"]["power_w"] == 12


CHIP = "[chip u1]\ntype = ltc2990\naddress = 0x4c\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[chip u1]\ntype = ina219", "line 5: 'ina219' is not one of the chips known: INA226"),
        ("[chip u1]\naddress = 0x40", "line 4: chip u1 needs a type"),
        ("[chip u1]\ntype = ltc2990\naddress = 0x98", "halve an address of eight bits"),
        ("[chip u1]\ntype = ltc2990\naddress = 0x77", "line 4: the address of the LTC2990"),
        (CHIP + "adress = 1", "line 7: a chip takes type"),
        (CHIP + "address = 0x4d", "line 7: address is given twice"),
        (CHIP + CHIP.replace("u1", "u2"), "line 7: chip u2 has the name or the address"),
        (CHIP + "channels = v1 v1-v2", "line 7: v1-v2 does not go with the other channels"),
        (CHIP + "oops", "line 7: expected [section] or key = value"),
        (CHIP + "[rail a]\nsense = u1.v1", "line 8: u1.v1 does not read across a shunt"),
        (CHIP + "[rail a]\nsense = u2.v1-v2", "line 8: expected CHIP.CHANNEL"),
        (CHIP + "[rail a]\nvoltage = u1.v9", "line 8: the LTC2990 has no channel 'v9'"),
        (CHIP + "[rail a]\nshunt_ohm = 2 mOhm", "line 8: expected a plain number"),
        (CHIP + "[rail a]\ndivider=2\n[rail b]\ndivider=2", "line 9: one rail may feed another"),
        ("total = a + a\n" + CHIP + "[rail a]\ndivider=2", "line 4: the total names a twice"),
        ("total = b\n" + CHIP, "line 4: the total names b, which is no [rail]"),
        ("", "describes no chip"),
    ],
)
def test_a_mistake_in_a_board_file_is_named_with_its_line(machine, text, message):
    assert message in refusal(machine, "--board", write_board(machine, text))


def test_a_missing_board_file_is_named(machine):
    assert "boards/nothing.ini: No such file" in refusal(machine, "--board", "nothing")
