"""Limits that pass together, and all that can be done with them."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _core
from ._actions import Action, Costs, Headers, by_receipt, costing, fields_of, taking
from ._core import Group, Result
from ._hold import Hold

F = TypeVar("F", bound=Callable[..., Any])


class Limits(_core.Requests):
    """A key under rules or a policy. `a & b` passes only if both do, and else charges neither.

    The object never changes and holds no count, so threads and tasks can share it.
    """

    __slots__ = ()

    def __bool__(self) -> bool:
        """`a and b` would drop a, and `if limits:` would let everything pass."""
        raise TypeError("Limits are neither true nor false; join them with &, and call take()")

    async def take_async(
        self,
        cost: int = 1,
        *,
        costs: Costs | None = None,
        wait: float | None = None,
        receipt: bool = False,
        force: bool = False,
    ) -> Result:
        """take(), without blocking the event loop. Cancelling it gives up its turn."""
        if costs is None and wait is None and not receipt and not force:
            if (result := self._take_at_once(cost)) is not None:
                return result
        return (await self._run_async(taking(cost, costs, wait, receipt, force))).result

    def peek(self, cost: int = 1, *, costs: Costs | None = None) -> Result:
        """What a take would answer. Changes nothing."""
        return self._run(costing(_core.PEEK, cost, costs)).result

    async def peek_async(self, cost: int = 1, *, costs: Costs | None = None) -> Result:
        return (await self._run_async(costing(_core.PEEK, cost, costs))).result

    def book(
        self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = None
    ) -> Result:
        """A take that leaves the sleep to you: if it is accepted, act after its `delay`."""
        return self._run(costing(_core.BOOK, cost, costs, wait, _core.RECEIPT)).result

    def give_back(self, cost: int = 1, *, costs: Costs | None = None) -> bool:
        """Lowers the counts. Late or repeated, this refunds someone else's hit."""
        return self._run(costing(_core.GIVE_BACK, cost, costs)).done

    def give_back_receipt(self, receipt: str) -> bool:
        """Refunds what one take paid, at most once, and returns whether it did."""
        return self._run(by_receipt(Action(_core.GIVE_BACK), receipt)).done

    def settle(self, receipt: str, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        """Replaces a take's estimate by its real cost, once. What is not named stays as it is."""
        return self._run(by_receipt(costing(_core.SETTLE, cost, costs), receipt)).done

    def release(self, receipt: str) -> bool:
        """Frees a take's leases, and refunds no other rule."""
        return self._run(by_receipt(Action(_core.RELEASE), receipt)).done

    def extend(self, receipt: str) -> bool:
        """Makes a take's leases last one lease from now. False if any had been lost."""
        return self._run(by_receipt(Action(_core.EXTEND), receipt)).done

    @property
    def lease(self) -> float:
        """The seconds of the shortest lease; 0 if there is none."""
        return self._group().lease

    def clear(self) -> bool:
        """Forgets every key here, within its policy if it has one. True if any had state."""
        return self._run(Action(_core.CLEAR)).done

    def block(self, duration: float) -> float:
        """Refuses every key here for `duration` seconds at least, and returns how long that is."""
        return self._run(Action(_core.BLOCK, duration=duration)).ends_in

    def unblock(self) -> bool:
        """Ends the keys' blocks, and returns whether there was any."""
        return self._run(Action(_core.UNBLOCK)).done

    def observe(self, status: int, headers: Headers) -> float:
        """Blocks the keys for as long as someone else's response asks, and returns how long."""
        return self._run(_observing(status, headers)).ends_in

    async def observe_async(self, status: int, headers: Headers) -> float:
        return (await self._run_async(_observing(status, headers))).ends_in

    def hold(self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = None) -> Hold:
        """For `with` and `async with`: takes on entering, and holds the leases until leaving."""
        return Hold(self._store, self._group(), costing(_core.TAKE, cost, costs, wait, _core.HOLD))

    def paced(
        self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = math.inf
    ) -> Callable[[F], F]:
        """Decorates a function or a coroutine function, so that each call waits for its turn.

        A call whose turn is more than `wait` away raises RefusedError.
        """
        take = costing(_core.TAKE, cost, costs, wait, _core.HOLD if self._group().may_lease else 0)

        def hold() -> Hold:
            return Hold(self._store, self._group(), take)

        def decorate(function: F) -> F:
            if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
                raise TypeError("a generator runs after its call has returned; use hold() in it")

            def paced(*arguments: Any, **keywords: Any) -> Any:
                with hold():
                    return function(*arguments, **keywords)

            async def paced_async(*arguments: Any, **keywords: Any) -> Any:
                async with hold():
                    return await function(*arguments, **keywords)

            wrapper = paced_async if inspect.iscoroutinefunction(function) else paced
            return cast(F, functools.wraps(function)(wrapper))

        return decorate

    def _take(
        self,
        cost: int = 1,
        *,
        costs: Costs | None = None,
        wait: float | None = None,
        receipt: bool = False,
        force: bool = False,
    ) -> Result:
        """take() calls this for all that the extension's fast path leaves."""
        return self._run(taking(cost, costs, wait, receipt, force)).result

    def _run(self, action: Action) -> Group:
        return self._store._run(self._group(), action)

    async def _run_async(self, action: Action) -> Group:
        return await self._store._run_async(self._group(), action)


def _observing(status: int, headers: Headers) -> Action:
    return Action(_core.OBSERVE, http_status=status, headers=fields_of(headers))
