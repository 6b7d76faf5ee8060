"""Keep NumPy's BLAS to one thread while our own threads work. Its threads would spin, and pass `--jobs`."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it ends only when the last caller leaves."""
    global _holders
    with _lock:
        # The command sets this variable, and so saves looking for the libraries.
        if not _holders and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
