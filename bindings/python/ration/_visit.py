"""One HTTP request's way past the limits that it meets."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, MutableMapping
from typing import Any, NamedTuple

from ._core import Result
from ._hold import Hold, RefusedError

Carrier = MutableMapping[str, Any]  # a WSGI environ or an ASGI scope


class Arrival(NamedTuple):
    """`mount` and `path` are decoded, as the application routes by them, and make the whole.
    Headers have names in lower case."""

    method: str
    mount: bytes
    path: bytes
    query: bytes
    peer: str
    headers: Iterable[tuple[bytes, bytes]]


class Visit:
    """Whoever opens it gives the response its `fields`, and finishes it. Limits further in join it,
    so that a response has one set of fields."""

    def __init__(self, carrier: Carrier) -> None:
        carrier["ration.visit"] = self
        self.holds: dict[object, Hold] = {}  # by the gate that took each
        self.names: list[str] = []
        self.fields: dict[str, str] = {}
        self.on_refused: Callable[[Result], Any] = lambda result: None
        self.status: int | None = None

    @staticmethod
    def open_in(carrier: Carrier) -> Visit | None:
        visit: Visit | None = carrier.get("ration.visit")
        return visit if visit is not None and visit.status is None else None

    @property
    def needs_finish(self) -> bool:
        return any(hold._needs_finish for hold in self.holds.values())

    def refuse(self, error: RefusedError) -> Any:
        """Returns what the application's `on_refused` does."""
        self.fields = error.headers
        return self.on_refused(error.result)

    def respond(self, status: int, names: Iterable[str]) -> list[tuple[str, str]]:
        """The fields to add to a response that has fields of those names."""
        self.status = status
        self.on_refused = lambda result: None  # It refers to the request, and that to this.
        own = {name.lower() for name in names} if self.fields else ()
        return [field for field in self.fields.items() if field[0].lower() not in own]

    def finish(self) -> None:
        """A request that got no response has failed."""
        self.status = self.status or 500
        for hold in self.holds.values():
            hold._finish(self.status)

    async def finish_async(self) -> None:
        self.status = self.status or 500
        async with contextlib.AsyncExitStack() as each:  # A cancellation skips none.
            for hold in self.holds.values():
                each.push_async_callback(hold._finish_async, self.status)
