"""Takes and peeks that never block an event loop."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable
from typing import TypeVar

from ._clock import real_sleep
from ._core import Call, Result

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Nothing can stop the thread, so a cancellation takes effect once it has finished."""
    future = asyncio.get_running_loop().run_in_executor(None, work)
    cancelled = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled is not None:
        raise cancelled from future.exception()
    return future.result()


async def peek(call: Call) -> Result:
    await _ask(call.peek)
    return call.result()


async def take(call: Call, sleep: Callable[[float], object]) -> Result:
    try:
        await _ask(call.step)
        while call.sleep > 0:
            await _sleep(call.sleep, sleep)
            await _ask(call.step)
    except (Exception, asyncio.CancelledError):
        await in_thread(call.abandon)
        raise
    return call.result()


async def _ask(operation: Callable[[bool], bool]) -> None:
    """Tries on the loop, and goes to a thread only if a lock or a server has to be waited for."""
    if not operation(True):
        await in_thread(lambda: operation(False))


async def _sleep(seconds: float, sleep: Callable[[float], object]) -> None:
    if sleep is real_sleep:
        await asyncio.sleep(seconds)
        return
    slept = sleep(seconds)
    await (slept if inspect.isawaitable(slept) else asyncio.sleep(0))
