"""Where the fake CUDA driver's parts are built. See cuda/program.c for the program's steps."""

from conftest import BUILD

PROGRAM = BUILD / "tests/bin/cuda_program"
CUPTI = (BUILD / "tests/cuda/cupti/libcupti.so.13").resolve()
WITH_CUPTI = {"KERJOULE_CUPTI": str(CUPTI)}
