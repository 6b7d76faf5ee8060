"""The one way that a function becomes a compiled kernel."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):
    """Numba's disk cache, but it does not import the compiler to load code that is compiled already.

    That import is a third of a short run. This leans on Numba's internals, so its version is capped.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side."""
    dispatcher = njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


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
