"""The HTML page and the trace, and users' text in every format."""

import csv
import html.parser
import io
import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest

CASES = Path(__file__).parent.parent / "diagnosis"
NAMES = [
    b"<script>alert(1)</script>",
    b'"><img src=x onerror=a()>',
    b"</style></svg>&amp;'",
    b"=SUM(A1:A9)",
    b"@cmd",
    b"\x1b[2J\x1b]0;title\x07",
    b"%s%n\\",
    b"bad\xff\xfebytes",
    "turn\u202eround".encode(),
]


def recorded(case):
    files = [CASES / case / name for name in ("power.csv", "state.csv", "kernels.csv")]
    return "--power", files[0], "--power", files[1], "--kernels", files[2]


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.texts, self.sections = Counter(), set(), [], []
        self.feed(source)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.attributes |= {name for name, _ in attrs}
        if tag in ("section", "article"):
            self.sections.append(attrs[0][1])

    def handle_data(self, data):
        if self.lasttag != "style":
            self.texts.append(data)


def page_of(machine, *arguments):
    source = machine.kerjoule("report", "--format", "html", *arguments).stdout
    assert not re.search(r"\b(nan|inf)\b|url\(|@import|https?:", source)
    page = Page(source)
    assert not page.tags.keys() & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"}
    return page


def events_of(machine, *arguments):
    trace = machine.kerjoule("report", "--format", "trace", *arguments).stdout
    return json.loads(trace)["traceEvents"]


def kernels(machine, launches, header=b"name,start_s,end_s"):
    rows = [
        b'"%s",%s' % (name.replace(b'"', b'""'), ",".join(map(str, rest)).encode())
        for name, *rest in launches
    ]
    (machine.folder / "kernels.csv").write_bytes(b"\n".join([header, *rows]) + b"\n")
    return "--kernels", "kernels.csv"


def test_findings_come_first_and_then_every_chart(machine):
    page = page_of(machine, *recorded("power-capped"))
    assert page.sections == ["finding", "timeline", "kernels", "close-up", "durations", "sensors"]
    for words in ("held by its power cap", "fitted", "throttled", "Temperature", "against clock"):
        assert words in page.text
    assert page.tags["circle"] == 84


def test_a_page_without_kernels_or_without_a_sensor(machine):
    power, launches = recorded("power-capped")[:4], recorded("power-capped")[4:]
    assert page_of(machine, *power).sections == ["finding", "timeline", "sensors"]
    page = page_of(machine, *launches)
    assert page.sections == ["timeline", "kernels", "durations"]
    assert "unknown" in page.texts
    assert "Time per kernel" in page.texts


def test_a_page_for_a_program_that_did_nothing(machine):
    machine.run("true")
    assert "unknown" in page_of(machine).texts


def test_long_names_that_differ_in_the_middle_look_different(machine):
    names = [
        b"cudnn_generated_native_%s_wmma_knob_cga1x1x1_kernel0" % way
        for way in (b"fprop", b"bprop")
    ]
    page = page_of(machine, *kernels(machine, [(names[0], 0, 1), (names[1], 1, 2)]))
    assert "cudnn…fprop" in page.text
    assert "cudnn…bprop" in page.text


def test_a_million_launches_of_thousands_of_kinds_make_a_small_page(machine):
    chance = random.Random(1)
    names = [b"kernel_%d_" % i + b"x" * 20 for i in range(3000)]
    with open(machine.folder / "kernels.csv", "wb") as file:
        file.write(b"name,start_s,end_s,device\n")
        for i in range(1_000_000):
            row = chance.choice(names), i * 100, i * 100 + chance.randint(20, 99), i % 4
            file.write(b"%s,%de-6,%de-6,gpu%d\n" % row)
    machine.kerjoule("report", "--kernels", "kernels.csv", "--format", "html", "-o", "page.html")
    assert (machine.folder / "page.html").stat().st_size < 1e6


MEASURE = """<script>
const width = document.documentElement.clientWidth;
const boxes = query => [...document.querySelectorAll(query)].map(e => e.getBoundingClientRect());
document.title = JSON.stringify({
  overflow: document.documentElement.scrollWidth - width,
  cut_labels: boxes("svg text").filter(box => box.left < 0 || box.right > width).length,
  axes: [...new Set(boxes("#timeline .plot").map(box => [box.left, box.right].join()))].length,
  power_width: boxes("#timeline .line.measured")[0].width / boxes("#timeline .plot")[0].width,
  bars: boxes(".bar rect").filter(box => box.width > 1).length,
  paper: getComputedStyle(document.body).backgroundColor,
});
</script>"""


@pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="no Chromium")
@pytest.mark.parametrize("width, dark", [(1200, False), (500, True)])
def test_a_training_run_lays_out_in_chromium(machine, width, dark):
    source = machine.kerjoule("report", "--format", "html", *recorded("training")).stdout
    path = machine.folder / "page.html"
    path.write_text(source.replace("default-src 'none'", "script-src 'unsafe-inline'") + MEASURE)
    command = [
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={machine.folder / 'profile'}",
        f"--window-size={width},900",
        f"--blink-settings=preferredColorScheme={int(not dark)}",
        "--dump-dom",
        path.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    assert json.loads(re.search("<title>(.*?)</title>", dom)[1]) == {
        "overflow": 0,
        "cut_labels": 0,
        "axes": 1,
        "power_width": pytest.approx(1, abs=0.1),
        "bars": 3 if width > 640 else 0,
        "paper": "rgb(18, 21, 26)" if dark else "rgb(255, 255, 255)",
    }


def test_the_trace_has_every_launch_and_counter(machine):
    events = events_of(machine, *recorded("power-capped"))
    slices = [event for event in events if event["ph"] == "X"]
    [kernel] = machine.report(*recorded("power-capped"))["kernels"]
    assert len(slices) == kernel["launches"]
    assert sum(event["dur"] for event in slices) == pytest.approx(kernel["time_s"] * 1e6)
    assert len({event["tid"] for event in slices}) == 1
    counters = defaultdict(list)
    for event in events:
        if event["ph"] == "C":
            counters[event["name"]] += event["args"].values()
    assert max(counters["clock_mhz"]) == 1980
    assert max(counters["power_w"]) == pytest.approx(max(counters["power_w fitted"]), rel=0.2)
    assert min(event.get("ts", 0) for event in events) == 0


def test_launches_that_overlap_get_tracks_of_their_own(machine):
    chance = random.Random(1)
    starts = [chance.uniform(0, 1) for _ in range(3000)]
    launches = [(b"k", start, start + chance.uniform(0, 0.03)) for start in starts]
    tracks = defaultdict(list)
    for event in events_of(machine, *kernels(machine, launches)):
        if event["ph"] == "X":
            tracks[event["pid"], event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
    assert sum(map(len, tracks.values())) == len(launches)
    assert len(tracks) < 200
    for slices in tracks.values():
        assert all(a[1] <= b[0] + 1e-6 for a, b in zip(slices, slices[1:], strict=False))


@pytest.fixture
def hostile(machine):
    """Every name is a kernel, and the first has a finding and is the device's name too."""
    chance = random.Random(1)
    launches, now = [], 0.1
    for name in NAMES * 30:
        length = chance.uniform(0.002, 0.004) * (5 if name == NAMES[0] else 1)
        launches.append((name, now, now + length, NAMES[0].decode()))
        now += length
    rows = [f"{i / 50},{100 + i % 7},1000" for i in range(100)]
    (machine.folder / "log.csv").write_text("\n".join(["time_s,<b> power_w,clock_mhz", *rows]))
    return "--power", "log.csv", *kernels(machine, launches, b"name,start_s,end_s,device")


def has_controls(text):
    return re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)


def test_names_stay_text_in_html(machine, hostile):
    page = page_of(machine, *hostile)
    assert "finding" in page.sections
    assert (page.tags["style"], has_controls(page.text)) == (1, None)
    assert {name.decode() for name in NAMES[:5]} <= set(page.texts)
    assert "<b> power_w" in page.texts


def test_names_stay_text_in_the_table(machine, hostile):
    table = machine.kerjoule("report", "--all", *hostile).stdout
    assert "<script>alert(1)</script> varies in duration" in table
    assert "%s%n\\" in table
    assert not has_controls(table)


def test_names_stay_text_in_csv(machine, hostile):
    text = machine.kerjoule("report", "--format", "csv", *hostile).stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    names = {row["name"] for row in rows if row["type"] == "kernel"}
    assert len(names) == len(NAMES)
    assert {"'=SUM(A1:A9)", "'@cmd", NAMES[1].decode()} <= names
    assert not has_controls(text)


def test_names_stay_text_in_json_and_the_trace(machine, hostile):
    exact = {name.decode() for name in NAMES if b"\xff" not in name}
    in_json = {kernel["name"] for kernel in machine.report(*hostile)["kernels"]}
    in_trace = {event["name"] for event in events_of(machine, *hostile) if event["ph"] == "X"}
    assert in_json == in_trace
    assert len(in_json) == len(NAMES)
    assert exact < in_json
    for kind in ("json", "trace"):
        assert "\x1b" not in machine.kerjoule("report", "--format", kind, *hostile).stdout
