"""Requests that arrive together are scored together: fifty short texts cost hardly more than one."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Settings = TypeVar("Settings", bound=Hashable)
Result = TypeVar("Result")


class Batcher(Generic[Settings, Result]):
    """Runs `work` on the event loop, once for all the texts that are waiting. No request waits for company."""

    def __init__(self, work: Callable[[list[str], Settings], list[Result]]) -> None:
        self._work = work
        self._waiting: dict[Settings, list[tuple[str, asyncio.Future[Result]]]] = {}

    async def submit(self, text: str, settings: Settings) -> Result:
        loop = asyncio.get_running_loop()
        if settings not in self._waiting:
            loop.call_soon(self._flush, settings)
        future: asyncio.Future[Result] = loop.create_future()
        self._waiting.setdefault(settings, []).append((text, future))
        return await future

    def _flush(self, settings: Settings) -> None:
        waiting = [pair for pair in self._waiting.pop(settings) if not pair[1].cancelled()]
        try:
            results = self._work([text for text, _ in waiting], settings)
        except Exception as error:
            for _, future in waiting:
                future.set_exception(error)
        else:
            for (_, future), result in zip(waiting, results, strict=True):
                future.set_result(result)
