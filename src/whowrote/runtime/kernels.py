"""The one way that a function becomes a compiled kernel."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: Function) -> Function:
    """A small helper that only kernels call. Numba's cache misses edits to one in another file."""
    compiler = njit(forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(Function, compiler(function))


class _CompilationNotice(event.Listener):
    said = False

    def on_start(self, _event: event.Event) -> None:
        if not self.said:
            self.said = True
            print("whowrote: compiling for this machine (first use only, a few seconds)...", file=sys.stderr)

    def on_end(self, _event: event.Event) -> None:
        pass


_NOTICE = _CompilationNotice()


def announce_compilation() -> None:
    """Explain the pause on standard error, if a kernel has to be compiled."""
    event.register("numba:compile", _NOTICE)
