"""The two ways to wait for an operation: on the calling thread, and on an event loop."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from types import BuiltinFunctionType
from typing import Any
from weakref import WeakKeyDictionary

from ._core import Group, Queue, Store
from ._errors import StoreError

Costs = Mapping[str, int]

# The values of ration_operation, and of an action's flags, which are part of the library's ABI.
(TAKE, BOOK, PEEK, GIVE_BACK, SETTLE, CHARGE, RELEASE, EXTEND, FINISH, CLEAR, BLOCK, UNBLOCK,
 OBSERVE, RESUME, CANCEL) = range(15)
FORCE, RECEIPT, HOLD, IN_STEPS = 1, 4, 8, 32


class Runner(Store):
    """The base of Limiter. It waits in the library, unless it has a clock or a sleep of its own."""

    _sleep: Callable[[float], object] | None
    _has_own_time: bool
    _inboxes: WeakKeyDictionary[asyncio.AbstractEventLoop, _Inbox]

    def _take(
        self, group: Group, flags: int, cost: int | None, costs: Costs | None, wait: float | None
    ) -> Group:
        """No other operation sleeps."""
        # Under gevent, only its own time.sleep() lets the lease's holder go on.
        if not self._has_own_time and isinstance(time.sleep, BuiltinFunctionType):
            return group.run(TAKE, flags, cost, costs, wait)
        group.run(TAKE, flags | IN_STEPS, cost, costs, wait)
        while group.sleep:
            with _between_steps(group):
                (self._sleep or time.sleep)(group.sleep)
        return group

    async def _run_async(self, group: Group, operation: int, flags: int, *terms: Any) -> Group:
        """As Group.run(). A cancellation ends a take's wait, and sees all else through first."""
        if self._has_own_time:
            group.run(operation, flags | IN_STEPS, *terms)
            while group.sleep:
                with _between_steps(group):
                    slept = (self._sleep or asyncio.sleep)(group.sleep)
                    await (slept if inspect.isawaitable(slept) else asyncio.sleep(0))
            return group
        loop = asyncio.get_running_loop()
        if (inbox := self._inboxes.get(loop)) is None:
            inbox = _Inbox(Queue(group))
            if self._keepers:  # After close(), a hold may still end, but nothing keeps the store.
                self._inboxes[loop] = inbox
        group.run(operation, flags, *terms, queue=inbox.queue)
        if not group.is_queued or (cancelled := await inbox.wait_for(group, loop)) is None:
            return group.check()
        if operation == TAKE and group.needs_finish and group.result.receipt is not None:
            # Its caller will never see it. A failure must not hide the cancellation.
            with contextlib.suppress(StoreError):
                if group.run(GIVE_BACK, queue=inbox.queue).is_queued:
                    await inbox.wait_for(group, loop)
        raise cancelled


@contextlib.contextmanager
def _between_steps(group: Group) -> Iterator[None]:
    try:
        yield
    except BaseException:
        # A failure must not hide the exception on its way, and only leaves a count too high.
        with contextlib.suppress(StoreError):
            group.run(CANCEL)
        raise
    group.run(RESUME)


class _Inbox:
    """Where an event loop gets its groups back. The loop knows it only while some are out."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self._futures: dict[Group, asyncio.Future[None]] = {}

    async def wait_for(
        self, group: Group, loop: asyncio.AbstractEventLoop
    ) -> asyncio.CancelledError | None:
        if not self._futures:
            loop.add_reader(self.queue.fd, self._collect, loop)
        cancelled = None
        while True:
            future = self._futures[group] = loop.create_future()
            error = await cancellation_of(future)
            cancelled = cancelled or error
            if group not in self._futures:
                return cancelled
            self.queue.cancel(group)

    def _collect(self, loop: asyncio.AbstractEventLoop) -> None:
        while (group := self.queue.next()) is not None:
            future = self._futures.pop(group)
            if not future.cancelled():
                future.set_result(None)
        if not self._futures:
            loop.remove_reader(self.queue.fd)


async def cancellation_of(awaitable: Awaitable[object]) -> asyncio.CancelledError | None:
    """For a caller that has to go on first, and raises it afterwards."""
    try:
        await awaitable
    except asyncio.CancelledError as error:
        return error
    return None
