"""One HTTP request's way past the limits that it meets."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, MutableMapping
from typing import Any

from ._core import Group, Result
from ._hold import Hold, RefusedError

Carrier = MutableMapping[str, Any]  # a WSGI environ or an ASGI scope


class Visit:
    """Whoever opens it gives the response its `fields`, and finishes it. Limits further in join it,
    so that a response has one set of fields."""

    def __init__(self, carrier: Carrier) -> None:
        carrier["ration.visit"] = self
        self.holds: dict[object, Hold] = {}  # by the gate that took each
        self.groups: list[Group] = []  # of those holds
        self.places: list[tuple[str, str]] = []  # of the rules that it has met, and the rules
        self.fields: dict[str, str] = {}
        self.on_refused: Callable[[Result], Any] | None = None
        self.status: int | None = None
        self.needs_finish = False

    @staticmethod
    def open_in(carrier: Carrier) -> Visit | None:
        visit: Visit | None = carrier.get("ration.visit")
        return visit if visit is not None and visit.status is None else None

    def add(self, gate: object, hold: Hold, carrier: Carrier) -> None:
        self.fields = hold._group.headers(*self.groups)
        self.holds[gate] = carrier["ration.hold"] = hold
        carrier["ration.result"] = hold.result
        self.groups.append(hold._group)
        self.needs_finish |= hold._needs_finish

    def refuse(self, error: RefusedError) -> Any:
        """Returns what the application's `on_refused` does."""
        self.fields = error.headers
        return None if self.on_refused is None else self.on_refused(error.result)

    def respond(self, status: int, headers: Iterable[tuple[str, Any]]) -> list[tuple[str, str]]:
        """The fields to add to a response that has those."""
        self.status = status
        self.on_refused = None  # It refers to the request, and that to this.
        own = [name.lower() for name, _ in headers]
        return [field for field in self.fields.items() if field[0].lower() not in own]

    def finish(self) -> None:
        """A request that got no response has failed."""
        self.status = self.status or 500
        for hold in self.holds.values():
            hold._finish(self.status)

    async def finish_async(self) -> None:
        self.status = self.status or 500
        if self.needs_finish:
            async with contextlib.AsyncExitStack() as each:  # A cancellation skips none.
                for hold in self.holds.values():
                    each.push_async_callback(hold._finish_async, self.status)
