"""Finds libkerjoule and declares what kerjoule.h does."""

import ctypes
import os
import sys
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any

_NAME = {"darwin": "libkerjoule.dylib"}.get(sys.platform, "libkerjoule.so")


class Error(Exception):
    """Says what went wrong and what to do."""


def _find_prefix() -> str:
    """The folder with bin/ and lib/: pip puts it at most four levels above the package."""
    if chosen := os.environ.get("KERJOULE_PREFIX"):
        return os.path.abspath(chosen)
    folder = os.path.dirname(os.path.abspath(__file__))
    for _ in range(4):
        folder = os.path.dirname(folder)
        if os.path.exists(os.path.join(folder, "lib", _NAME)):
            return folder
    raise ImportError(
        f"{_NAME} was not installed with this package; run `pip install .` in kerjoule's "
        "source, or set KERJOULE_PREFIX to its build folder"
    )


PREFIX = _find_prefix()
CALLBACK = ctypes.CFUNCTYPE(c_int, c_void_p)


class Options(ctypes.Structure):
    _fields_ = [
        ("sensors", POINTER(c_char_p)),
        *((name, c_char_p) for name in ("sysroot", "board", "recording")),
    ]


class SensorEnergy(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("scope", c_char_p),
        ("energy_j", c_double),
        ("above_idle_j", c_double),
        ("counted", c_int),
    ]


FIGURES = (
    "energy_j",
    "energy_low_j",
    "energy_high_j",
    "above_idle_j",
    "time_s",
    "power_w",
    "idle_w",
    "gflops_per_s",
    "gflops_per_w",
    "j_per_item",
    "first_call_s",
)


class Measurement(ctypes.Structure):
    _fields_ = [
        *((name, c_double) for name in FIGURES),
        ("calls", c_int64),
        ("warning", c_char_p),
        ("sensors", POINTER(SensorEnergy)),
        ("sensor_count", c_size_t),
    ]


class Job(ctypes.Structure):
    _fields_ = [
        ("run", CALLBACK),
        ("wait", CALLBACK),
        ("context", c_void_p),
        ("name", c_char_p),
        *((name, c_double) for name in ("flops", "bytes", "items", "precision", "limit_s")),
    ]


def _declare(function: Any, result: Any, *arguments: Any) -> Any:
    function.restype = result
    function.argtypes = arguments or None
    return function


_slow = ctypes.CDLL(os.path.join(PREFIX, "lib", _NAME))
# Letting go of the interpreter's lock would cost more than these calls do.
_quick = ctypes.PyDLL(os.path.join(PREFIX, "lib", _NAME))

begin = _declare(_quick.kj_begin, None)
end = _declare(_quick.kj_end, None)
work = _declare(_quick.kj_work, None, c_double, c_double, c_double)
finish = _declare(_slow.kj_finish, None)
last_error = _declare(_slow.kj_last_error, c_char_p)
meter_open = _declare(_slow.kj_meter_open, c_void_p, POINTER(Options))
meter_close = _declare(_slow.kj_meter_close, c_int, c_void_p)
meter_start = _declare(_slow.kj_meter_start, c_int, c_void_p, c_char_p)
meter_stop = _declare(_slow.kj_meter_stop, c_int, c_void_p, POINTER(Measurement))
measure = _declare(_slow.kj_measure, c_int, c_void_p, POINTER(Job), POINTER(Measurement))


def check(status: int) -> None:
    if status:
        raise Error(os.fsdecode(last_error()))
