"""usage: seeds.py FOLDER. Makes the first inputs of each target, and the files read beside them."""

import shutil
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TESTS))

import made_up  # noqa: E402

SAMPLES = TESTS / "import/samples"
DATA = TESTS.parent / "data"


def agent_stream():
    made = made_up.Recording()
    made.add("fact", "host", "pi")
    made.add("fact", "settle_ms", "0")
    made_up.add_steady_card(made, 1)
    for answer in range(1, 5):
        made.add("clock", answer, 0, 0, made_up.ns(answer / 4))
        made.add("gap", 0, made_up.ns(0.5), made_up.ns(0.6), "it slept")
        made.flush()
    return b"".join(made.chunks)


def bursty_logs():
    busy = [(i * i % 7 / 10 + i, i + 0.9) for i in range(6)]
    kernels = "".join(f"k{i % 2},{start},{end}\n" for i, (start, end) in enumerate(busy))
    power = "".join(
        f"{i / 5},{100 + 50 * any(start <= i / 5 < end for start, end in busy)},{1500 - i}\n"
        for i in range(35)
    )
    return ("name,start_s,end_s\n" + kernels).encode(), (
        "time_s,power_w,clock_mhz\n" + power
    ).encode()


def operating_points():
    rows = [(100 * i, 0.8 + i / 20, busy, 40 + i) for i in range(2, 7) for busy in (0, 0.5, 1)]
    lines = [f"{f},{v:.2f},{b},{t},{0.1 + f * v * v * b / 200:.3f}\n" for f, v, b, t in rows]
    return "".join(["clock_mhz,voltage_v,busy,temperature_c,power_w\n", *lines]).encode()


def contents(paths):
    return [path.read_bytes() for path in sorted(paths)]


def make(folder):
    recordings = [
        made_up.of_everything(),
        made_up.of_everything(integrated=True),
        made_up.of_everything(replayed=True),
        made_up.of_everything(launches=False),
    ]
    kernels, power = bursty_logs()
    seeds = {
        "recording": [*recordings, (TESTS.parent / "examples/h200.kj").read_bytes()],
        "ranks": recordings,
        "compare": recordings,
        "log": [power, *contents(SAMPLES.iterdir())],
        "kernels": [kernels, *contents(SAMPLES.glob("kernels*"))],
        "response": contents(DATA.glob("responses/*.ini")),
        "board": contents(DATA.glob("boards/*.ini")),
        "model": contents(DATA.glob("models/*.ini")),
        "model_table": [operating_points()],
        "agent": [agent_stream()],
    }
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for target, inputs in seeds.items():
        (folder / "seeds" / target).mkdir(parents=True)
        for number, content in enumerate(inputs):
            (folder / "seeds" / target / str(number)).write_bytes(content)
    (folder / "sys").mkdir(exist_ok=True)
    (folder / "other.kj").write_bytes(made_up.of_everything(rank=1))
    (folder / "kernels.csv").write_bytes(kernels)
    (folder / "power.csv").write_bytes(power)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
