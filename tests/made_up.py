"""Writes recordings from docs/recording.md alone, so it can make any that the format allows."""

import random
import struct
import zlib

HEADER = b"KERJOULE\x01\0\0\0"
ENERGY, POWER, TEMPERATURE, CLOCK, REQUESTED, MAXIMUM = 0, 1, 4, 5, 6, 8
THROTTLE, POWER_LIMIT, BUSY_TIME, PROCESSES = 9, 10, 13, 15
COUNTER, POINT = 0, 1
PACKAGE, CPU, BOARD = 2, 3, 6
GPU_DEVICE = 2

# Each record's number, and its fields: unsigned, signed, real or text.
RECORDS = {
    "sensor": (3, "uttuuutttttrrrrrrut"),
    "gap": (4, "usst"),
    "clock": (5, "usss"),
    "process": (6, "utts"),
    "end": (7, "s"),
    "device": (8, "ututtuuuus"),
    "kind": (9, "uuust"),
    "loss": (10, "st"),
    "region_name": (11, "ut"),
    "region": (12, "uussrrr"),
    "burst": (13, "ussssur"),
    "run": (14, "sssuu"),
    "fact": (15, "tt"),
    "note": (16, "t"),
}


def unsigned(value):
    digits = bytearray()
    while value > 127:
        digits.append(value & 127 | 128)
        value >>= 7
    return bytes(digits) + bytes([value])


def signed(value):
    return unsigned(value << 1 ^ value >> 63)


FORMS = {
    "u": unsigned,
    "s": signed,
    "r": lambda value: unsigned(int.from_bytes(struct.pack("<d", value), "big")),
    "t": lambda text: text.encode() + b"\0",
}


def ns(seconds):
    return round((100 + seconds) * 1e9)


def chunk(payload, stream=0):
    body = struct.pack("<II", len(payload), stream) + payload
    return struct.pack("<I", zlib.crc32(body)) + body


class Recording:
    def __init__(self):
        self.chunks, self.payload, self.base, self.stream = [HEADER], bytearray(), {}, 0

    def flush(self, stream=None):
        if self.payload:
            self.chunks.append(chunk(self.payload, self.stream))
        self.payload, self.base = bytearray(), {}
        self.stream = self.stream if stream is None else stream

    def put(self, encoded):
        self.payload += encoded
        if len(self.payload) > 60_000:
            self.flush()

    def add(self, name, *values):
        number, forms = RECORDS[name]
        body = b"".join(FORMS[form](value) for form, value in zip(forms, values, strict=False))
        self.put(bytes([number]) + unsigned(len(body)) + body)

    def step(self, key, value):
        before, self.base[key] = self.base.get(key, 0), value
        return signed(value - before)

    def sensor(self, id, name, quantity=ENERGY, scope=BOARD, pci="", parent="", repeats=""):
        sampling = COUNTER if quantity in (ENERGY, BUSY_TIME) else POINT
        scale = 1 if quantity in (THROTTLE, PROCESSES) else 1e-6
        self.add(
            "sensor", id, name, name, quantity, sampling, scope, "", pci, parent, repeats, "", scale
        )

    def reading(self, sensor, time_s, raw):
        steps = self.step("read", ns(time_s)) + self.step(sensor % 64, round(raw))
        self.put(b"\x01" + unsigned(sensor) + steps)

    def launch(self, kind, start_s, end_s, thread=1):
        times = self.step("ran", ns(start_s)) + self.step("ran", ns(end_s))
        lane = self.step("queue", 1) + self.step("thread", thread)
        self.put(b"\xc2" + unsigned(kind) + times + lane + self.step("issued", ns(start_s - 1e-5)))

    def open_process(self, pid, pci="", clock=0):
        self.flush(stream=pid)
        self.add("process", pid, "CUDA", "app", ns(0))
        self.add("device", 1, "card", GPU_DEVICE, "", pci, 0, 0, 4, clock, ns(0))

    def finish(self, seconds, host="node", rank=None):
        self.flush(stream=0)
        self.add("fact", "host", host)
        if rank is not None:
            self.add("fact", "rank", str(rank))
        self.add("run", ns(0), ns(seconds), 1_700_000_000 * 10**9, 0, 0)
        self.flush()
        return b"".join(self.chunks)


def add_steady_card(recording, seconds, watts=100, id=1, pci=""):
    recording.sensor(id, f"card{id}", pci=pci)
    for tick in range(-2, 20 * seconds + 3):
        recording.reading(id, tick / 20, (tick + 2) / 20 * watts * 1e6)


def of_everything(rank=0, integrated=False, replayed=False, launches=True):
    """A short run with a record of every type."""
    chance, made, pci = random.Random(rank), Recording(), "" if integrated else "0000:3a:00.0"
    made.open_process(7, pci, clock=1)
    made.add("device", 1, "card", GPU_DEVICE, "", pci, integrated, 0, 4, 1, ns(0))
    made.add("clock", 1, ns(0), ns(1e-5), ns(0))
    made.add("clock", 1, ns(1.5), ns(1.5001), ns(1.5))
    for id, symbol in enumerate(["_Z4gemmIfEvPT_", "scale", "scale"], 1):
        made.add("kind", id, 1, 0, 100**id, symbol)
    made.add("region_name", 1, "step")
    made.add("region_name", 2, "all")
    busy = [(i / 20, (i + chance.uniform(0.3, 0.9)) / 20, chance.randint(1, 3)) for i in range(24)]
    for start, end, kind in busy:
        if launches:
            made.launch(kind, start, end)
        made.add("region", 1, 1, ns(start - 1e-3), round((end - start) * 1e9), 1e9, 1e6, 1)
    made.add("region", 2, 1, ns(-0.01), 1_300_000_000)
    for i in range(4 if replayed else 0):
        start = 1.3 + i * 0.15
        made.add("burst", 1, ns(start), ns(start + 0.1), 10, 95_000_000, 1 + i % 2, 0)
        busy.append((start, start + 0.1, 1))
    made.add("loss", 3, "a buffer was full")
    made.add("end", ns(2))
    made.flush(stream=0)
    scope = PACKAGE if integrated else BOARD
    made.sensor(1, "counter", ENERGY, scope, pci)
    made.sensor(2, "power", POWER, scope, pci, repeats="counter")
    states = {CLOCK: 8e14, REQUESTED: 12e14, MAXIMUM: 12e14, THROTTLE: 1, TEMPERATURE: 9e7}
    states |= {POWER_LIMIT: 2e8, PROCESSES: 1}
    for quantity in states:
        made.sensor(quantity, f"state{quantity}", quantity, 4, pci)
    made.sensor(BUSY_TIME, "host", BUSY_TIME, CPU)
    for tick in range(-4, 84):
        time = tick / 40
        extra = sum(40 * kind * max(0, min(time, end) - start) for start, end, kind in busy)
        made.reading(1, time, (100 * (time + 1) + extra) * 1e6)
        if tick % 4 == 0:
            made.reading(2, time, chance.uniform(1e8, 2e8))
            made.reading(BUSY_TIME, time, (time + 1) * 3e5)
            for quantity, raw in states.items():
                made.reading(quantity, time, raw * (1 if time < 0.6 else 0.9))
    made.add("gap", 1, ns(1.95), ns(1.96), "it slept")
    made.add("note", "A note.")
    return made.finish(2, rank=rank)
