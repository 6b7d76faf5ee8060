"""Progress bars on standard error, for work that turns out to be long, and only on a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

QUIET_SECONDS = 0.7

_bar_in_use = threading.Lock()


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances the bar by an amount. Inside another bar it does nothing."""
    if not sys.stderr.isatty() or not _bar_in_use.acquire(blocking=False):
        yield lambda _amount: None
        return
    done = 0.0
    shown: list[Any] = []

    def show() -> None:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        shown.extend((bar, bar.add_task(escape(description), total=total, completed=int(done))))
        cleanup.enter_context(bar)

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        if shown:
            shown[0].update(shown[1], completed=done)

    timer = threading.Timer(QUIET_SECONDS, show)
    with ExitStack() as cleanup:
        cleanup.callback(_bar_in_use.release)
        timer.start()
        try:
            yield advance
        finally:
            timer.cancel()
            timer.join()
