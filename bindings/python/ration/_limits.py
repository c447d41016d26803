"""Limits that pass together, and the context manager and decorator around their takes."""

from __future__ import annotations

import functools
import inspect
import logging
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from . import _asyncio, _core
from ._core import Call, Result, StoreError

Costs = Mapping[str, int]
F = TypeVar("F", bound=Callable[..., Any])


class RefusedError(Exception):
    """A refusal where no result can be returned: on entering a Hold, or in a paced call."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can come back from a process pool."""
        return type(self), (str(self), self.result)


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
        call = self._call(cost, costs=costs, wait=wait, receipt=receipt, force=force)
        return await _asyncio.take(call, self._store._sleep)

    def peek(self, cost: int = 1, *, costs: Costs | None = None) -> Result:
        """What a take would answer. Changes nothing."""
        call = self._call(cost, costs=costs)
        call.peek(False)
        return call.result()

    async def peek_async(self, cost: int = 1, *, costs: Costs | None = None) -> Result:
        return await _asyncio.peek(self._call(cost, costs=costs))

    def book(
        self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = None
    ) -> Result:
        """A take that leaves the sleep to you: if it is accepted, act after its `delay`."""
        call = self._call(cost, costs=costs, wait=wait, receipt=True)
        [result] = self._store._take_batch((call,))
        if isinstance(result, Exception):
            raise result
        return result

    def give_back(self, cost: int = 1, *, costs: Costs | None = None) -> bool:
        """Lowers the counts. Late or repeated, this refunds someone else's hit."""
        return self._call(cost, costs=costs).give_back()

    def give_back_receipt(self, receipt: str) -> bool:
        """Refunds what one take paid, at most once, and returns whether it did."""
        return self._amendment(receipt).give_back()

    def settle(self, receipt: str, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        """Replaces a take's estimate by its real cost, once. What is not named stays as it is."""
        if cost is None and not costs:
            raise ValueError("settle() needs the real cost, as cost or costs")
        return self._amendment(receipt, cost, costs).settle()

    def release(self, receipt: str) -> bool:
        """Frees a take's leases, and refunds no other rule."""
        return self._amendment(receipt).release()

    def extend(self, receipt: str) -> bool:
        """Makes a take's leases last one lease from now. False if any had been lost."""
        return self._amendment(receipt).extend()

    def clear(self) -> bool:
        """Forgets every key here, within its policy if it has one. True if any had state."""
        return self._call().forget()

    def hold(self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = None) -> Hold:
        """For `with` and `async with`: takes on entering, and frees the leases on leaving."""
        return Hold(self, self._call(cost, costs=costs, wait=wait, receipt=True))

    def paced(
        self, cost: int = 1, *, costs: Costs | None = None, wait: float | None = math.inf
    ) -> Callable[[F], F]:
        """Decorates a function or a coroutine function, so that each call waits for its turn.

        A call whose turn is more than `wait` away raises RefusedError.
        """

        def hold() -> Hold:
            return Hold(self, self._call(cost, costs=costs, wait=wait))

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

        hold()  # Reports a bad argument now, and not at the first call.
        return decorate


class Hold:
    """One take, for the length of a `with` block. A refusal raises RefusedError on entering."""

    result: Result

    def __init__(self, limits: Limits, call: Call) -> None:
        self._limits = limits
        self._unused_call: Call | None = call

    def __enter__(self) -> Hold:
        return self._begin(self._use_call().take())

    async def __aenter__(self) -> Hold:
        return self._begin(await _asyncio.take(self._use_call(), self._limits._store._sleep))

    def __exit__(self, *exception: object) -> None:
        if self._limits.lease:
            self._release()

    async def __aexit__(self, *exception: object) -> None:
        if self._limits.lease:
            await _asyncio.in_thread(self._release)

    def settle(self, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        """Replaces the estimate by the real cost, once."""
        return self._limits.settle(self._receipt, cost, costs=costs)

    def extend(self) -> bool:
        """Makes the leases last one lease from now. False if any had been lost."""
        return self._limits.extend(self._receipt)

    def give_back(self) -> bool:
        """Refunds the take, as if it had not happened."""
        return self._limits.give_back_receipt(self._receipt)

    async def settle_async(self, cost: int | None = None, *, costs: Costs | None = None) -> bool:
        return await _asyncio.in_thread(lambda: self.settle(cost, costs=costs))

    async def extend_async(self) -> bool:
        return await _asyncio.in_thread(self.extend)

    async def give_back_async(self) -> bool:
        return await _asyncio.in_thread(self.give_back)

    @property
    def _receipt(self) -> str:
        return cast(str, self.result.receipt)

    def _release(self) -> None:
        """A failure must not replace the outcome of work that is done. The leases then run out."""
        try:
            self._limits.release(self._receipt)
        except StoreError as error:
            logging.getLogger("ration").error("a lease was not released: %s", error)

    def _use_call(self) -> Call:
        call, self._unused_call = self._unused_call, None
        if call is None:
            raise RuntimeError("a Hold is for one `with` block; call hold() again")
        return call

    def _begin(self, result: Result) -> Hold:
        if not result.accepted:
            raise RefusedError(f"refused; retry after {result.retry_after:g} seconds", result)
        self.result = result
        return self
