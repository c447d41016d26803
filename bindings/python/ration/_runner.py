"""The two ways to run an action: on the calling thread, and without blocking an event loop."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import time
from collections.abc import Awaitable, Callable, Iterator
from types import BuiltinFunctionType
from weakref import WeakKeyDictionary

from . import _core
from ._actions import Action
from ._core import Group, Queue

Sleep = Callable[[float], object]


class Runner(_core.Store):
    """The base of Limiter. It waits in the library, unless it has a sleep of its own."""

    _sleep: Sleep | None
    _has_clock: bool
    _inboxes: WeakKeyDictionary[asyncio.AbstractEventLoop, _Inbox]

    def _run(self, group: Group, action: Action) -> Group:
        # Under gevent, only its own time.sleep() lets the lease's holder go on.
        sleep: object = self._sleep or time.sleep
        if sleep is time.sleep and type(sleep) is BuiltinFunctionType and not self._has_clock:
            return group.run(action)
        group.run(action._replace(flags=action.flags | _core.IN_STEPS))
        while group.sleep:
            with _between_steps(group):
                (self._sleep or time.sleep)(group.sleep)
        return group

    async def _run_async(self, group: Group, action: Action) -> Group:
        """A cancellation ends a take's wait. Any other action is seen through first."""
        if self._sleep is not None or self._has_clock:
            return await self._run_in_steps(group, action)
        loop = asyncio.get_running_loop()
        inbox = self._inboxes.get(loop) or self._inboxes.setdefault(loop, _Inbox(self._queue()))
        if inbox.queue.submit(group, action):
            return group.check()
        cancelled = await inbox.wait_for(group, loop)
        if cancelled is None:
            return group.check()
        is_unseen = action.operation <= _core.BOOK and group.needs_finish
        if is_unseen and group.result.receipt is not None:
            if not inbox.queue.submit(group, Action(_core.GIVE_BACK)):
                await inbox.wait_for(group, loop)
        raise cancelled

    async def _run_in_steps(self, group: Group, action: Action) -> Group:
        group.run(action._replace(flags=action.flags | _core.IN_STEPS))
        while group.sleep:
            with _between_steps(group):
                slept = (self._sleep or asyncio.sleep)(group.sleep)
                await (slept if inspect.isawaitable(slept) else asyncio.sleep(0))
        return group


@contextlib.contextmanager
def _between_steps(group: Group) -> Iterator[None]:
    try:
        yield
    except BaseException:
        # A failure must not hide the exception on its way, and only leaves a count too high.
        with contextlib.suppress(_core.StoreError):
            group.run(Action(_core.CANCEL))
        raise
    group.run(Action(_core.RESUME))


class _Inbox:
    """Where an event loop gets its groups back. The loop knows it only while some are out."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self._futures: dict[Group, asyncio.Future[None]] = {}

    async def wait_for(
        self, group: Group, loop: asyncio.AbstractEventLoop
    ) -> asyncio.CancelledError | None:
        if not self._futures:
            loop.add_reader(self.queue.fileno(), self._collect, loop)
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
            loop.remove_reader(self.queue.fileno())


async def cancellation_of(awaitable: Awaitable[object]) -> asyncio.CancelledError | None:
    """For a caller that has to go on first, and raises it afterwards."""
    try:
        await awaitable
    except asyncio.CancelledError as error:
        return error
    return None
