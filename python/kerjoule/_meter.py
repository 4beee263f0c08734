from __future__ import annotations

import ctypes
import math
import os
import sys
import warnings
import weakref
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any

from kerjoule import _library


@dataclass(frozen=True)
class SensorEnergy:
    name: str
    scope: str
    energy_j: float | None
    above_idle_j: float | None
    counted: bool


@dataclass(frozen=True)
class Measurement:
    """Of one call or one window, with a 95 % interval. What is unknown is None."""

    energy_j: float
    energy_low_j: float
    energy_high_j: float
    above_idle_j: float
    time_s: float
    power_w: float
    idle_w: float
    gflops_per_s: float | None
    gflops_per_w: float | None
    j_per_item: float | None
    first_call_s: float | None
    calls: int
    warning: str | None
    sensors: list[SensorEnergy]


def _known(value: float) -> Any:
    return None if math.isnan(value) else value


def _measurement(raw: _library.Measurement) -> Measurement:
    sensors = [
        SensorEnergy(
            os.fsdecode(sensor.name),
            sensor.scope.decode(),
            _known(sensor.energy_j),
            _known(sensor.above_idle_j),
            bool(sensor.counted),
        )
        for sensor in raw.sensors[: raw.sensor_count]
    ]
    warning = os.fsdecode(raw.warning) if raw.warning else None
    if warning:
        warnings.warn(warning, stacklevel=3)
    figures = {name: _known(getattr(raw, name)) for name in _library.FIGURES}
    return Measurement(**figures, calls=raw.calls, warning=warning, sensors=sensors)


def _wait_for_frameworks() -> None:
    """Waits for the devices that PyTorch and CuPy hold memory on, and starts no other."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    for name in ("cuda", "xpu") if torch else ():
        backend = getattr(torch, name, None)
        if backend and backend.is_initialized():
            for device in range(backend.device_count()):
                if device == backend.current_device() or backend.memory_reserved(device):
                    backend.synchronize(device)
    if torch and hasattr(torch, "mps") and torch.backends.mps.is_available():
        torch.mps.synchronize()
    if cupy and cupy.cuda.is_available():
        driver = cupy.cuda.driver
        if driver.ctxGetCurrent():
            cupy.cuda.runtime.deviceSynchronize()


def _waiter(wait: Any) -> Callable[[], object]:
    if wait is None:
        return _wait_for_frameworks
    for method in ("finish", "synchronize"):
        if hasattr(wait, method):
            wait = getattr(wait, method)
            break
    if not callable(wait):
        raise TypeError("wait must be an OpenCL queue, a stream or a function")
    waiter: Callable[[], object] = wait
    return waiter


def _callback(function: Callable[[], object], failures: list[BaseException]) -> Any:
    # ctypes swallows exceptions. A generator is inside its `try` as soon as it resumes, so it also
    # catches a Ctrl-C that came while the library was resting.
    def calls() -> Generator[int, None, None]:
        try:
            while True:
                yield 0
                function()
        except GeneratorExit:
            raise
        except BaseException as failure:
            failures.append(failure)
            yield 1

    generator = calls()
    next(generator)
    return _library.CALLBACK(generator.send)


def _path(path: str | os.PathLike[str] | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def _close(handle: int) -> None:
    _library.check(_library.meter_close(handle))


class Meter:
    """Reads sensors in this process, and can save them with all regions as a recording."""

    def __init__(
        self,
        sensors: str | Sequence[str] = (),
        *,
        sysroot: str | os.PathLike[str] | None = None,
        board: str | os.PathLike[str] | None = None,
        recording: str | os.PathLike[str] | None = None,
    ) -> None:
        names = [os.fsencode(name) for name in ([sensors] if isinstance(sensors, str) else sensors)]
        listed = (ctypes.c_char_p * (len(names) + 1))(*names)
        options = _library.Options(listed, _path(sysroot), _path(board), _path(recording))
        self._handle = _library.meter_open(options)
        _library.check(not self._handle)
        self._measuring = False
        self._closer = weakref.finalize(self, _close, self._handle)

    def __enter__(self) -> Meter:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.close()

    def close(self) -> None:
        if self._measuring:
            raise _library.Error("a meter cannot be closed while it measures a function")
        self._closer()

    def _open_handle(self) -> Any:
        if not self._closer.alive:
            raise _library.Error("the meter is closed")
        return self._handle

    def measure(
        self,
        function: Callable[[], object],
        *,
        wait: Any = None,
        name: str | None = None,
        flops: float = 0,
        bytes: float = 0,
        items: float = 0,
        precision: float = 0,
        limit_s: float = 0,
    ) -> Measurement:
        """Warms the function up and repeats it, until ±2 % or for 30 s unless told otherwise.

        It waits for PyTorch and CuPy, or for `wait`: an OpenCL queue, a stream or a function.
        """
        failures: list[BaseException] = []
        label = name or str(getattr(function, "__name__", "measured"))
        job = _library.Job(
            _callback(function, failures),
            _callback(_waiter(wait), failures),
            None,
            label.encode(errors="backslashreplace"),
            *map(float, (flops, bytes, items, precision, limit_s)),
        )
        result = _library.Measurement()
        self._measuring = True
        try:
            status = _library.measure(self._open_handle(), job, result)
        finally:
            self._measuring = False
        if failures:
            raise failures[0]
        _library.check(status)
        return _measurement(result)

    def start(self, name: str = "measured", *, wait: Any = None) -> None:
        """Starts a window. This and `stop` wait as `measure` does, and then rest a moment."""
        _waiter(wait)()
        label = name.encode(errors="backslashreplace")
        _library.check(_library.meter_start(self._open_handle(), label))

    def stop(self, *, wait: Any = None) -> Measurement:
        _waiter(wait)()
        result = _library.Measurement()
        _library.check(_library.meter_stop(self._open_handle(), result))
        return _measurement(result)


def measure(
    function: Callable[[], object],
    *,
    sensors: str | Sequence[str] = (),
    sysroot: str | os.PathLike[str] | None = None,
    board: str | os.PathLike[str] | None = None,
    recording: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Measurement:
    """Meter.measure on a meter of its own."""
    with Meter(sensors, sysroot=sysroot, board=board, recording=recording) as meter:
        return meter.measure(function, **options)
