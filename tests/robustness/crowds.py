"""Recordings with very many of one thing. Each function takes that number, and returns files."""

from made_up import CLOCK, PROCESSES, Recording, add_steady_card, ns

SECONDS = 10


def with_card(fill, count, launches=True):
    made = Recording()
    add_steady_card(made, SECONDS)
    if launches:
        made.open_process(1)
        made.add("kind", 1, 1, 0, 1, "kernel")
        made.launch(1, 1, 2)
        made.flush(stream=0)
    for number in range(2, count + 2):
        fill(made, number, (number - 2) * SECONDS / count, SECONDS / count / 2)
    return [made.finish(SECONDS)]


def launch_one(made, number, start_s, length_s, symbol="kernel"):
    made.add("kind", number, 1, 0, 1, symbol)
    made.launch(number, start_s, start_s + length_s)


def kinds(count):
    def fill(made, number, *when):
        made.flush(stream=1) if number == 2 else None
        launch_one(made, number, *when, f"_Z6kernelILi{number}EEvv")

    return with_card(fill, count)


def processes(count):
    def fill(made, number, start_s, length_s):
        made.open_process(number, clock=1)
        made.add("clock", 1, ns(0), ns(0), ns(0))
        launch_one(made, number, start_s, length_s)
        made.add("end", ns(start_s + length_s))
        made.flush(stream=0)
        made.sensor(2, "holders", PROCESSES) if number == 2 else None
        made.reading(2, start_s, 1)

    return with_card(fill, count)


def threads(count):
    def fill(made, number, start_s, length_s):
        if number == 2:
            made.flush(stream=1)
            made.add("region_name", 1, "region")
        made.launch(1, start_s, start_s + length_s, thread=number)
        made.add("region", 1, number, ns(start_s - 2e-5), round(length_s * 1e9))

    return with_card(fill, count)


def overlaps(count):
    def fill(made, number, start_s, _):
        made.flush(stream=1) if number == 2 else None
        made.launch(1, start_s / 2, SECONDS / 2 + start_s / 2)

    return with_card(fill, count)


def region_names(count):
    def fill(made, number, start_s, length_s):
        made.add("region_name", number, f"region {number}")
        made.add("region", number, 1, ns(start_s), round(length_s * 1e9))

    return with_card(fill, count)


def bursts(count):
    def fill(made, number, start_s, length_s):
        made.flush(stream=1) if number == 2 else None
        made.add("burst", 1, ns(start_s), ns(start_s + length_s), 1, round(length_s * 1e9))

    return with_card(fill, count)


def devices(count):
    def fill(made, number, *when):
        made.open_process(number, pci=f"pci{number}")
        launch_one(made, number, *when)

    return with_card(fill, count)


def sensors(count, **relation):
    def fill(made, number, *_):
        names = {key: f"s{2 + (number - 1) % (count - 1)}" for key in relation}
        made.sensor(number, f"s{number}", **names)
        made.reading(number, -1, 0)
        made.reading(number, SECONDS + 1, 1e6)

    return with_card(fill, count - 1)


def repeating_sensors(count):
    return sensors(count, repeats=True)


def nested_sensors(count):
    return sensors(count, parent=True)


def clock_sensors(count):
    def fill(made, number, *_):
        made.sensor(number, f"s{number}", CLOCK)
        made.reading(number, 0, 1e15)
        made.reading(number, SECONDS, 1e15)

    return with_card(fill, count - 1)


def notes(count):
    return with_card(lambda made, number, *_: made.add("note", f"Note {number}."), count)


def facts(count):
    return with_card(lambda made, number, *_: made.add("fact", f"key {number}", "x"), count - 1)


def gaps(count, cause="it slept", overlapping=False):
    made = Recording()
    made.sensor(1, "card")
    for tick in range(3 * count + 1):
        made.reading(1, tick / 100, tick * 1e6)
    made.open_process(1)
    made.add("kind", 1, 1, 0, 1, "kernel")
    for tick in range(0, 3 * count, 3):
        made.launch(1, tick / 100, tick / 100 + 0.015)
    made.flush(stream=0)
    for tick in range(0, 3 * count, 3):
        made.add(
            "gap", 1, ns(0 if overlapping else tick / 100 + 0.001), ns(tick / 100 + 0.002), cause
        )
    return [made.finish(3 * count / 100)]


def overlapping_gaps(count):
    return gaps(count, overlapping=True)


def ranks(count, per_node=4):
    files = []
    for rank in range(count):
        made, pci = Recording(), f"0000:{rank % per_node:02x}:00.0"
        for card in range(per_node):
            add_steady_card(made, 2, id=card + 1, pci=f"0000:{card:02x}:00.0")
        made.add("note", f"A note of rank {rank}.")
        made.open_process(1, pci)
        for kind in range(1, 21):
            launch_one(made, kind, kind / 12, 0.05, f"kernel{kind}")
        made.add("end", ns(2))
        files.append(made.finish(2, host=f"node{rank // per_node}", rank=rank))
    return files
