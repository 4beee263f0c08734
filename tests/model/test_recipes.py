"""The commands that the guides show exist, with their options."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["recipes.md", "models.md", "split.md"])
def test_every_command_and_option_exists(machine, page):
    text = re.sub(r"'ssh .*'", "", (DOCS / page).read_text())
    commands = re.findall(r"(?m)(?:^|`|sudo |\$ )kerjoule (model \w+|\w+)((?: [^`\n]*)?)(`?)", text)
    shown = [(name, rest) for name, rest, quoted in commands if quoted or not rest or " -" in rest]
    assert len(shown) >= 3
    for name, rest in shown:
        listed = machine.kerjoule(*name.split(), "--help").stdout
        for option in re.findall(r" (--?[a-z][-a-z]*)", rest.split(" -- ")[0]):
            assert re.search(f" {option}[ ,]", listed), f"kerjoule {name} has no {option}"
