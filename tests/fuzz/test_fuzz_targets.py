"""Each fuzz target, briefly and seeded. scripts/fuzz searches in earnest."""

import os
import subprocess

import pytest
import seeds
from conftest import BUILD

ROUNDS = {
    "recording": 15,
    "ranks": 5,
    "compare": 3,
    "agent": 30,
    "log": 10,
    "kernels": 15,
    "response": 3,
    "model": 100,
    "model_table": 30,
    "board": 1000,
}


@pytest.mark.parametrize("target", ROUNDS)
def test_odd_input_gives_a_result_or_a_message(tmp_path, target):
    seeds.make(tmp_path)
    inputs = sorted((tmp_path / "seeds" / target).iterdir())
    done = subprocess.run(
        [BUILD / "bin/fuzz", str(ROUNDS[target]), *inputs],
        cwd=tmp_path,
        env={**os.environ, "FUZZ_TARGET": target, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    assert int(done.stderr.split()[-1]) > len(inputs)
