"""What a group is told to do, from the arguments of public methods."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol, Union

from . import _core

Text = Union[str, bytes]
Costs = Mapping[str, int]
Fields = tuple[tuple[Text, Text], ...]


class _HasItems(Protocol):
    def items(self) -> Iterable[tuple[Text, Text]]:
        """As a mapping has, and the headers of urllib, which are none."""


Headers = Union[_HasItems, Iterable[tuple[Text, Text]]]


class Action(NamedTuple):
    """A ration_action. The extension reads it by position."""

    operation: int
    flags: int = 0
    costs: tuple[tuple[str, int], ...] = ()
    wait: float = 0
    duration: float = 0
    receipt: str | None = None
    http_status: int = 0
    headers: Fields = ()


def costing(
    operation: int, cost: int | None, costs: Costs | None, wait: float | None = None, flags: int = 0
) -> Action:
    plain = () if cost is None else (("", operator.index(cost)),)
    named = () if costs is None else tuple(dict(costs).items())
    if wait is None:
        return Action(operation, flags, plain + named)
    return Action(operation, flags | _core.OWN_WAIT, plain + named, wait)


def taking(
    cost: int, costs: Costs | None, wait: float | None, receipt: bool, force: bool
) -> Action:
    flags = (_core.RECEIPT if receipt else 0) | (_core.FORCE if force else 0)
    return costing(_core.TAKE, cost, costs, wait, flags)


def by_receipt(action: Action, receipt: str) -> Action:
    if not isinstance(receipt, str):
        raise TypeError(f"a receipt is the str that a Result has, not {receipt!r}")
    return action._replace(receipt=receipt)


def fields_of(headers: Headers) -> Fields:
    pairs = headers.items() if hasattr(headers, "items") else headers
    return tuple((name, value) for name, value in pairs)
