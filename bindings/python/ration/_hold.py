"""One take, for as long as its work runs."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._actions import Action, Costs, costing
from ._core import Group, Result, StoreError
from ._runner import Runner, cancellation_of

_POLL_S = 0.001

log = logging.getLogger("ration")


class RefusedError(Exception):
    """A refusal where no result can be returned. `headers` are the fields for a 429."""

    def __init__(
        self, message: str, result: Result, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.result = result
        self.headers = dict(headers or {})

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can come back from a process pool."""
        return type(self), (str(self), self.result, self.headers)


class Hold:
    """One take, for the length of a `with` block. A refusal raises RefusedError on entering.

    Its leases are extended until the block ends. Threads and tasks may share it meanwhile.
    """

    result: Result

    def __init__(self, runner: Runner, group: Group, take: Action) -> None:
        self._runner = runner
        self._group = group
        self._take: Action | None = take
        self._lock = threading.Lock()  # A group does one thing at a time.
        self._awaited_on: int | None = None  # the thread whose event loop has the lock
        self._lost = False
        self._needs_finish = False
        self._may_refund = True

    def __enter__(self) -> Hold:
        return self._begin(self._runner._run(self._group, self._use_take()))

    async def __aenter__(self) -> Hold:
        return self._begin(await self._runner._run_async(self._group, self._use_take()))

    def __exit__(self, *exception: object) -> None:
        self._finish()

    async def __aexit__(self, *exception: object) -> None:
        await self._finish_async()

    @property
    def lost(self) -> bool:
        """Whether a lease has run out, so that other work may have it. It never waits."""
        if self._lock.acquire(blocking=False):
            self._lost = self._group.lost
            self._lock.release()
        return self._lost

    def settle(self, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        """Replaces the estimate by the real cost, once."""
        return self._amend(costing(_core.SETTLE, cost, costs))[0]

    def charge(self, cost: int | None = None, *, costs: Costs | None = None) -> Result:
        """Counts a cost as it arises, out of the estimate first. False once a limit is overdrawn.

        What is left of the estimate is refunded when the block ends.
        """
        return self._amend(costing(_core.CHARGE, cost, costs))[1]

    def extend(self) -> bool:
        """Makes the leases last one lease from now. False if any had been lost."""
        return self._amend(Action(_core.EXTEND))[0]

    def give_back(self) -> bool:
        """Refunds the take, as if it had not happened."""
        return self._claim_refund() and self._amend(Action(_core.GIVE_BACK))[0]

    async def settle_async(self, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        return (await self._amend_async(costing(_core.SETTLE, cost, costs)))[0]

    async def charge_async(self, cost: int | None = None, *, costs: Costs | None = None) -> Result:
        return (await self._amend_async(costing(_core.CHARGE, cost, costs)))[1]

    async def extend_async(self) -> bool:
        return (await self._amend_async(Action(_core.EXTEND)))[0]

    async def give_back_async(self) -> bool:
        return self._claim_refund() and (await self._amend_async(Action(_core.GIVE_BACK)))[0]

    def _claim_refund(self) -> bool:
        """Without a receipt, which middleware saves where it can, a second would be another's."""
        may_refund, self._may_refund = self._may_refund, self.result.receipt is not None
        return may_refund

    def _use_take(self) -> Action:
        take, self._take = self._take, None
        if take is None:
            raise RuntimeError("a Hold is for one `with` block; call hold() again")
        return take

    def _begin(self, group: Group) -> Hold:
        self.result = result = group.result
        self._needs_finish = group.needs_finish
        if not result.accepted:
            message = f"refused; retry after {result.retry_after:g} seconds"
            raise RefusedError(message, result, group.headers())
        return self

    def _amend(self, action: Action) -> tuple[bool, Result]:
        if self._awaited_on == threading.get_ident():
            raise RuntimeError("a task of this event loop is using the Hold; use the _async method")
        with self._lock:
            group = self._runner._run(self._group, action)
            return group.done, group.result

    async def _amend_async(self, action: Action) -> tuple[bool, Result]:
        """It is done even if the task is cancelled, before or meanwhile."""
        cancelled = None
        while not self._lock.acquire(blocking=False):
            cancelled = await cancellation_of(asyncio.sleep(_POLL_S)) or cancelled
        try:
            self._awaited_on = threading.get_ident()
            group = await self._runner._run_async(self._group, action)
            return group.done, group.result
        finally:
            self._awaited_on = None
            self._lock.release()
            if cancelled is not None:
                raise cancelled

    def _finish(self, http_status: int = 0) -> None:
        if self._needs_finish:
            with self._finishing():
                self._amend(Action(_core.FINISH, http_status=http_status))

    async def _finish_async(self, http_status: int = 0) -> None:
        if self._needs_finish:
            with self._finishing():
                await self._amend_async(Action(_core.FINISH, http_status=http_status))

    @contextlib.contextmanager
    def _finishing(self) -> Iterator[None]:
        """A failure must not replace the outcome of work that is done."""
        self._needs_finish = False
        try:
            yield
        except StoreError as error:
            log.error("a take was not finished, so its leases have to run out: %s", error)
        if self.lost:
            log.error("a lease was lost while its work ran, so more may have run at once")
