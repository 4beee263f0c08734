"""A real recording, cut or corrupted at random places.

For a longer search, set KERJOULE_DAMAGE to other recordings, split by colons.
"""

import os
import random
import struct
from pathlib import Path

import pytest
from conftest import warnings_of

EXAMPLE = Path(__file__).parents[2] / "examples/h200.kj"
FORMATS = ["table", "csv", "html", "trace"]


def chunk_starts(content):
    at = 12
    while at < len(content):
        yield at
        at += 12 + struct.unpack_from("<I", content, at + 4)[0]


def cut(content, at, _):
    return content[: at + 1]


def flip(content, at, chance):
    return content[:at] + bytes([content[at] ^ 1 << chance.randrange(8)]) + content[at + 1 :]


def overwrite(content, at, chance):
    return flip(content, at, chance)[: at + 1] + chance.randbytes(500) + content[at + 501 :]


@pytest.mark.parametrize("damage", [cut, flip, overwrite])
@pytest.mark.parametrize("path", os.environ.get("KERJOULE_DAMAGE", str(EXAMPLE)).split(":"))
def test_all_before_the_damage_opens_and_the_damage_is_named(machine, path, damage):
    content, chance = Path(path).read_bytes(), random.Random(damage.__name__)
    starts = list(chunk_starts(content))
    for format in FORMATS:
        at = 12 + int(chance.random() ** 2 * (len(content) - 14))
        at -= at + 1 in starts
        sound = max(start for start in starts if start <= at)
        (machine.folder / "damaged.kj").write_bytes(damage(content, at, chance))
        (machine.folder / "before.kj").write_bytes(content[:sound])
        report, expected = machine.report("damaged.kj"), machine.report("before.kj")
        assert f"damaged.kj is damaged after byte {sound}:" in warnings_of(report)
        assert {**report, "warnings": None} == {**expected, "warnings": None}
        done = machine.kerjoule("report", "damaged.kj", "--format", format)
        assert "is damaged after" in done.stdout + done.stderr or format == "trace"
