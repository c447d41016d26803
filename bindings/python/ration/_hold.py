"""One take, for as long as its work runs."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Mapping
from typing import Any, cast

from ._core import Group, Result
from ._errors import StoreError
from ._runner import (CHARGE, EXTEND, FINISH, GIVE_BACK, SETTLE, TAKE, Costs, Runner,
                      cancellation_of)

_UNFINISHED = "a take was not finished, so its leases have to run out: %s"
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

    def __init__(self, runner: Runner, group: Group, *terms: Any) -> None:
        """`terms` are the take's flags, cost, costs and wait."""
        self._runner = runner
        self._group = group
        self._terms = terms
        self._lock = threading.Lock()  # A group does one thing at a time.
        self._awaited_on: int | None = None  # the thread whose event loop has the lock
        self._lost = False
        self._needs_finish = False
        self._may_refund = True

    def __enter__(self) -> Hold:
        return self._begin(self._runner._take(self._group, *self._use_terms()))

    async def __aenter__(self) -> Hold:
        return self._begin(await self._runner._run_async(self._group, TAKE, *self._use_terms()))

    def __exit__(self, *exception: object) -> None:
        self._finish()

    async def __aexit__(self, *exception: object) -> None:
        await self._finish_async()

    @property
    def lost(self) -> bool:
        """Whether a lease has run out, so that other work may have it. It never waits."""
        if self._lock.acquire(False):
            self._lost = self._group.lost
            self._lock.release()
        return self._lost

    def settle(self, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        """Replaces the estimate by the real cost, once."""
        return bool(self._amend(SETTLE, cost, costs))

    def charge(self, cost: int | None = None, *, costs: Costs | None = None) -> Result:
        """Counts a cost as it arises, out of the estimate first. False once a limit is overdrawn.

        What is left of the estimate is refunded when the block ends.
        """
        return cast(Result, self._amend(CHARGE, cost, costs))

    def extend(self) -> bool:
        """Makes the leases last one lease from now. False if any had been lost."""
        return bool(self._amend(EXTEND))

    def give_back(self) -> bool:
        """Refunds the take, as if it had not happened."""
        return self._claim_refund() and bool(self._amend(GIVE_BACK))

    async def settle_async(self, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        return bool(await self._amend_async(SETTLE, cost, costs))

    async def charge_async(self, cost: int | None = None, *, costs: Costs | None = None) -> Result:
        return cast(Result, await self._amend_async(CHARGE, cost, costs))

    async def extend_async(self) -> bool:
        return bool(await self._amend_async(EXTEND))

    async def give_back_async(self) -> bool:
        return self._claim_refund() and bool(await self._amend_async(GIVE_BACK))

    def _claim_refund(self) -> bool:
        """Without a receipt, which middleware saves where it can, a second would be another's."""
        may_refund, self._may_refund = self._may_refund, self.result.receipt is not None
        return may_refund

    def _use_terms(self) -> tuple[Any, ...]:
        terms, self._terms = self._terms, ()
        if not terms:
            raise RuntimeError("a Hold is for one `with` block; call hold() again")
        return terms

    def _begin(self, group: Group) -> Hold:
        self.result = result = group.result
        self._needs_finish = group.needs_finish
        if not result.accepted:
            message = f"refused; retry after {result.retry_after:g} seconds"
            raise RefusedError(message, result, group.headers())
        return self

    def _amend(
        self, operation: int, cost: int | None = None, costs: Costs | None = None, status: int = 0
    ) -> Result | bool:
        if self._awaited_on == threading.get_ident():
            raise RuntimeError("a task of this event loop is using the Hold; use the _async method")
        with self._lock:
            self._group.run(operation, 0, cost, costs, None, status)
            return self._group.result if operation == CHARGE else self._group.done

    async def _amend_async(
        self, operation: int, cost: int | None = None, costs: Costs | None = None, status: int = 0
    ) -> Result | bool:
        """It is done even if the task is cancelled, before or meanwhile."""
        cancelled = None
        while not self._lock.acquire(False):
            cancelled = await cancellation_of(asyncio.sleep(_POLL_S)) or cancelled
        try:
            self._awaited_on = threading.get_ident()
            await self._runner._run_async(self._group, operation, 0, cost, costs, None, status)
            return self._group.result if operation == CHARGE else self._group.done
        finally:
            self._awaited_on = None
            self._lock.release()
            if cancelled is not None:
                raise cancelled

    def _finish(self, status: int = 0) -> None:
        """A failure must not replace the outcome of work that is done."""
        if self._needs_finish:
            self._needs_finish = False
            try:
                self._amend(FINISH, status=status)
            except StoreError as error:
                log.error(_UNFINISHED, error)
            self._report_loss()

    async def _finish_async(self, status: int = 0) -> None:
        if self._needs_finish:
            self._needs_finish = False
            try:
                await self._amend_async(FINISH, status=status)
            except StoreError as error:
                log.error(_UNFINISHED, error)
            self._report_loss()

    def _report_loss(self) -> None:
        if self.lost:
            log.error("a lease was lost while its work ran, so more may have run at once")
