from __future__ import annotations

import functools
import inspect
import multiprocessing.util
from collections.abc import Callable
from typing import Any, TypeVar, cast

from kerjoule import _library
from kerjoule._library import begin, end

Function = TypeVar("Function", bound=Callable[..., Any])


class region:
    """A named part of the program, as a context manager or a decorator.

    The work is that of one pass through it. There is no need to wait for the device.
    """

    __slots__ = ("_name", "_work")

    def __init__(self, name: str, *, flops: float = 0, bytes: float = 0, items: float = 0) -> None:
        try:
            self._name = name.encode(errors="backslashreplace")
        except AttributeError:
            raise TypeError('a region needs a name, as in kerjoule.region("step")') from None
        self._work = (float(flops), float(bytes), float(items)) if flops or bytes or items else None

    def __enter__(self) -> None:
        begin(self._name)
        if self._work:
            _library.work(*self._work)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        end()

    def __call__(self, function: Function) -> Function:
        if (
            inspect.isgeneratorfunction(function)
            or inspect.iscoroutinefunction(function)
            or inspect.isasyncgenfunction(function)
        ):
            raise TypeError(
                "a generator or coroutine returns before its work is done; "
                "use `with kerjoule.region(...)` between its pauses"
            )

        @functools.wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        return cast(Function, marked)


def work(*, flops: float = 0, bytes: float = 0, items: float = 0) -> None:
    """Adds to the work of this thread's innermost region."""
    _library.work(float(flops), float(bytes), float(items))


def finish() -> None:
    """Hands the last regions to `kerjoule run`. Call it before os._exit or os.exec."""
    _library.finish()


def _finish_with_worker(_: object) -> None:
    multiprocessing.util.Finalize(None, finish, exitpriority=-100)


# Workers leave through os._exit, whether they were forked with this module or import it later.
multiprocessing.util.register_after_fork(finish, _finish_with_worker)
if multiprocessing.parent_process():
    _finish_with_worker(None)
