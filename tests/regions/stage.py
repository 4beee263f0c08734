"""Recordings of made-up runs whose true power is known at every moment."""

import bisect
import random
import subprocess

from conftest import BUILD

ENERGY, POWER, THROTTLE = 0, 1, 9
COUNTER, POINT, AVERAGE = 0, 1, 2
SCOPES = {"package": 2, "memory": 5, "board": 6}
LEAD_S = 0.5


class Stage:
    """The host's time is `now`. Work is added in order of time and never overlaps."""

    def __init__(self, idle_w=100, size=1):
        self.size = size
        self.idle_w = idle_w
        self.now = 0.05
        self.lines = []
        self.ids = {}
        self.times, self.joules = [-LEAD_S - 1, 0], [0, 0]

    def id_of(self, letter, name):
        if (letter, name) not in self.ids:
            self.ids[letter, name] = len(self.ids) + 1
            self.lines.append(f"{letter} {len(self.ids)} {self.size}|{name}")
        return self.ids[letter, name]

    def draw(self, watts, seconds):
        """Starts when the work before it has ended, and returns its start and end."""
        start = max(self.now, self.times[-1])
        self.times += [start, start + seconds]
        self.joules += [self.joules[-1], self.joules[-1] + (watts - self.idle_w) * seconds]
        return start, start + seconds

    def compute(self, watts, seconds):
        self.now = self.draw(watts, seconds)[1]

    def launch(self, name, watts, seconds, thread=1, issued=True):
        self.now += 2e-6
        start, end = self.draw(watts, seconds)
        self.lines.append(
            f"l {self.id_of('K', name)} {thread} {start} {end} {self.now if issued else -1}"
        )
        self.now += 2e-6

    def wait(self, then_s=0):
        self.now = max(self.now, self.times[-1]) + then_s

    def region(self, name, begin, thread=1, flops=0, bytes=0, items=0):
        """Ends a region now."""
        number = self.id_of("N", name)
        self.lines.append(f"g {number} {thread} {begin} {self.now} {flops} {bytes} {items}")

    def timed(self, name, watts, seconds, **work):
        begin = self.now
        self.compute(watts, seconds)
        self.region(name, begin, **work)

    def energy_until(self, time):
        at = bisect.bisect_right(self.times, time)
        extra = self.joules[at - 1]
        if at < len(self.times):
            part = (time - self.times[at - 1]) / (self.times[at] - self.times[at - 1])
            extra += part * (self.joules[at] - extra)
        return extra + self.idle_w * (time + LEAD_S + 1)

    def ticks(self, period_s):
        return [i * period_s - LEAD_S for i in range(int((self.now + 2 * LEAD_S) / period_s))]

    def save(self, path, scope="board", window_s=0, name="meter", gain_error=0, status=0):
        """With a counter, or with a moving average that has a watt of noise."""
        self.wait(0.05)
        noise = random.Random(1)
        kind = f"{POWER} {AVERAGE}" if window_s else f"{ENERGY} {COUNTER}"
        lines = [f"S 1 {kind} {SCOPES[scope]} 1e-6 {window_s} {gain_error}|{name}"]
        for time in self.ticks(0.0194 if window_s else 0.0097):
            value = self.energy_until(time)
            if window_s:
                value = (value - self.energy_until(time - window_s)) / window_s + noise.gauss(0, 1)
            lines.append(f"r 1 {time} {value * 1e6}")
        text = "\n".join([*lines, *self.lines, f"R {status} {self.now}", ""])
        with open(path, "wb") as file:
            subprocess.run(BUILD / "tests/bin/stage", input=text.encode(), stdout=file, check=True)
        return path


def queued_steps(first_s):
    """The host runs far ahead of the device. The second region does 2 GFLOP a joule."""
    stage = Stage()
    for _ in range(10):
        for name, watts, seconds, flops in [("first", 600, first_s, 0), ("second", 500, 0.1, 1e11)]:
            begin = stage.now
            stage.launch(name, watts, seconds)
            stage.region(name, begin, flops=flops)
    return stage


def holds(row, joules):
    """Times are rounded to nanoseconds, hence the margin."""
    return row["energy_low_j"] * 0.9999 <= joules <= row["energy_high_j"] * 1.0001
