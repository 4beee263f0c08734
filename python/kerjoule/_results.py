"""The command's JSON as plain data."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Sequence
from typing import Any

from kerjoule import _library


def _ask(
    command: str, files: Sequence[str | os.PathLike[str]], options: dict[str, Any]
) -> dict[str, Any]:
    words = [os.path.join(_library.PREFIX, "bin", "kerjoule"), command, "--format=json"]
    for key, given in options.items():
        if isinstance(given, dict):
            given = [f"{name}={value}" for name, value in given.items()]
        flag = "--" + key.replace("_", "-")
        for value in given if isinstance(given, (list, tuple)) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    done = subprocess.run([*words, "--", *files], capture_output=True, check=False)
    # Status 1 is a regression, which the result itself names.
    if done.returncode not in (0, 1) or not done.stdout:
        raise _library.Error(os.fsdecode(done.stderr).strip().removeprefix("kerjoule: "))
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def report(*recordings: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
    """`kerjoule report`, with options as keywords. pandas.DataFrame takes each of its lists."""
    return _ask("report", recordings, options)


def compare(*recordings: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
    """`kerjoule compare`, with options as keywords."""
    return _ask("compare", recordings, options)
