"""Limits that pass together, and all that can be done with them."""

from __future__ import annotations

import functools
import inspect
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar, Union, cast

from ._core import Group, Requests, Result
from ._hold import Hold
from ._runner import (BLOCK, BOOK, CLEAR, EXTEND, FORCE, GIVE_BACK, HOLD, OBSERVE, PEEK, RECEIPT,
                      RELEASE, SETTLE, TAKE, UNBLOCK, Costs)

F = TypeVar("F", bound=Callable[..., Any])
Text = Union[str, bytes]
Fields = tuple[tuple[Text, Text], ...]


class _HasItems(Protocol):
    def items(self) -> Iterable[tuple[Text, Text]]:
        """As a mapping has, and the headers of urllib, which are none."""


Headers = Union[_HasItems, Iterable[tuple[Text, Text]]]


class Limits(Requests):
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
        return (await self._run_async(TAKE, _flags(receipt, force), cost, costs, wait)).result

    def peek(self, cost: int = 1, *, costs: Costs | None = None) -> Result:
        """What a take would answer. Changes nothing."""
        return self._group().run(PEEK, 0, cost, costs).result

    async def peek_async(self, cost: int = 1, *, costs: Costs | None = None) -> Result:
        return (await self._run_async(PEEK, 0, cost, costs)).result

    def book(
        self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = None
    ) -> Result:
        """A take that leaves the sleep to you: if it is accepted, act after its `delay`."""
        return self._group().run(BOOK, RECEIPT, cost, costs, wait).result

    def give_back(self, cost: int = 1, *, costs: Costs | None = None) -> bool:
        """Lowers the counts. Late or repeated, this refunds someone else's hit."""
        return self._group().run(GIVE_BACK, 0, cost, costs).done

    def give_back_receipt(self, receipt: str) -> bool:
        """Refunds what one take paid, at most once, and returns whether it did."""
        return self._group().run(GIVE_BACK, receipt=receipt).done

    def settle(self, receipt: str, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        """Replaces a take's estimate by its real cost, once. What is not named stays as it is."""
        return self._group().run(SETTLE, 0, cost, costs, receipt=receipt).done

    def release(self, receipt: str) -> bool:
        """Frees a take's leases, and refunds no other rule."""
        return self._group().run(RELEASE, receipt=receipt).done

    def extend(self, receipt: str) -> bool:
        """Makes a take's leases last one lease from now. False if any had been lost."""
        return self._group().run(EXTEND, receipt=receipt).done

    @property
    def lease(self) -> float:
        """The seconds of the shortest lease; 0 if there is none."""
        return self._group().lease

    def clear(self) -> bool:
        """Forgets every key here, within its policy if it has one. True if any had state."""
        return self._group().run(CLEAR).done

    def block(self, duration: float) -> float:
        """Refuses every key here for `duration` seconds at least, and returns how long that is."""
        return self._group().run(BLOCK, duration=duration).ends_in

    def unblock(self) -> bool:
        """Ends the keys' blocks, and returns whether there was any."""
        return self._group().run(UNBLOCK).done

    def observe(self, status: int, headers: Headers) -> float:
        """Blocks the keys for as long as someone else's response asks, and returns how long."""
        return self._group().run(OBSERVE, status=status, headers=fields_of(headers)).ends_in

    async def observe_async(self, status: int, headers: Headers) -> float:
        terms = 0, None, None, None, status, fields_of(headers)
        return (await self._run_async(OBSERVE, *terms)).ends_in

    def hold(self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = None) -> Hold:
        """For `with` and `async with`: takes on entering, and holds the leases until leaving."""
        return Hold(self._store, self._group(), HOLD, cost, _copy_of(costs), wait)

    def paced(
        self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = math.inf
    ) -> Callable[[F], F]:
        """Decorates a function or a coroutine function, so that each call waits for its turn.

        A call whose turn is more than `wait` away raises RefusedError.
        """
        terms = HOLD if self._group().may_lease else 0, operator.index(cost), _copy_of(costs), wait

        def decorate(function: F) -> F:
            if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
                raise TypeError("a generator runs after its call has returned; use hold() in it")

            def paced(*arguments: Any, **keywords: Any) -> Any:
                with Hold(self._store, self._group(), *terms):
                    return function(*arguments, **keywords)

            async def paced_async(*arguments: Any, **keywords: Any) -> Any:
                async with Hold(self._store, self._group(), *terms):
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
        return self._store._take(self._group(), _flags(receipt, force), cost, costs, wait).result

    async def _run_async(self, operation: int, *terms: Any) -> Group:
        return await self._store._run_async(self._group(), operation, *terms)


def fields_of(headers: Headers) -> Fields:
    pairs = headers.items() if hasattr(headers, "items") else headers
    return tuple((name, value) for name, value in pairs)


def _copy_of(costs: Costs | None) -> Costs | None:
    """For a take that is made later, by when the caller may have changed them."""
    return None if costs is None else dict(costs)


def _flags(receipt: bool, force: bool) -> int:
    return (RECEIPT if receipt else 0) | (FORCE if force else 0)
