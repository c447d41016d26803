"""An open store, with its policies."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar, Union, cast, overload

from . import _core
from ._clock import real_sleep
from ._config import Config, Settings
from ._core import Result
from ._limits import Limits

Location = Union[str, "os.PathLike[str]"]
OnFailure = Literal["error", "accept", "refuse", "local"]
Batch = Iterable[Union[Limits, tuple[Limits, int]]]
Text = Union[str, bytes]
L = TypeVar("L", bound="Limiter")

_ON_FAILURE = (None, "error", "accept", "refuse", "local")  # in the order of ration_on_failure


class Block(NamedTuple):
    """Where the store had no room for their text, `key` and `policy` are None."""

    policy: str | None
    key: bytes | None
    ends_in: float


class Stats(NamedTuple):
    """Sizes are bytes. `capacity` and `log_space` are 0 for a store that grows as needed."""

    capacity: int
    live_keys: int
    log_space: int
    log_space_used: int
    size: int


class Limiter(_core.Store):
    """A store of counts. Threads can share it, and so can both sides of a fork."""

    def __init__(
        self,
        store: Location | None = None,
        *,
        policies: Config | Mapping[str, Settings] | None = None,
        on_failure: OnFailure | None = None,
        fallback: Location | None = None,
        create: bool = True,
        clock: Callable[[], float] | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> None:
        """Opens `store`, a URL or a path.

        Without one it is that of `policies`, else $RATION_STORE, else the user's file in /dev/shm.
        With a `clock` it is a new memory: store, since a file would remember that clock's time.
        """
        if on_failure not in _ON_FAILURE:
            raise ValueError(f"on_failure is one of {_ON_FAILURE[1:]}, not {on_failure!r}")
        self.config = Config(policies) if isinstance(policies, Mapping) else policies
        handle = None if self.config is None else self.config._handle
        if store is not None:
            url: bytes | None = os.fsencode(store)
        elif clock is not None:
            url = b"memory:"
        else:
            url = None if handle is None else _core.config_store_url(handle)
        super().__init__(
            url,
            handle,
            _ON_FAILURE.index(on_failure),
            None if fallback is None else os.fsencode(fallback),
            create,
            clock,
            sleep or real_sleep,
            Limits,
        )

    @classmethod
    def from_policy_file(
        cls: type[L],
        path: Location,
        store: Location | None = None,
        *,
        clock: Callable[[], float] | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> L:
        """`store` takes the place of the file's own."""
        return cls(store, policies=Config.load(path), clock=clock, sleep=sleep)

    if TYPE_CHECKING:  # The extension has these two, and makes the Limits itself.

        def limit(self, __key: Text, __rule: str, *more_rules: str) -> Limits:
            """The key under rules such as "100/min" or "50/s bucket burst=100"."""

        def policy(self, name: str, key: Text, *, tier: str | None = None) -> Limits:
            """The key under a policy, or under one of its tiers."""

    def match(
        self,
        method: Text,
        target: Text,
        *,
        peer: str,
        host: Text | None = None,
        headers: Mapping[str, str] | Iterable[tuple[Text, Text]] = (),
        policy: str | None = None,
    ) -> Limits:
        """What an HTTP request has to pass: every policy that matches it, or else `policy` alone.

        `target` is "/path?query", still percent-encoded. `peer` is the connection's address.
        """
        pairs = headers.items() if isinstance(headers, Mapping) else headers
        fields = tuple((_bytes_of(name), _bytes_of(value)) for name, value in pairs)
        host = None if host is None else _bytes_of(host)
        matched = self._match(policy, _bytes_of(method), host, _bytes_of(target), peer, fields)
        return cast(Limits, matched)

    @overload
    def take_batch(self, batch: Batch) -> list[Result]:
        ...

    @overload
    def take_batch(self, batch: Batch, *, return_exceptions: bool) -> list[Result | Exception]:
        ...

    def take_batch(
        self, batch: Batch, *, return_exceptions: bool = False
    ) -> list[Result] | list[Result | Exception]:
        """Many independent takes, each Limits or (Limits, cost), in one round trip. None sleeps.

        All are tried. The first failure is then raised, unless `return_exceptions` is true.
        """
        pairs = (item if isinstance(item, tuple) else (item, 1) for item in batch)
        results = self._take_batch(tuple(limits._call(cost) for limits, cost in pairs))
        if not return_exceptions:
            for result in results:
                if isinstance(result, Exception):
                    raise result
        return results

    def blocks(self, policy: str | None = None) -> list[Block]:
        """The blocks of one policy, or all that the store has, in no order."""
        return [Block(*block) for block in self._blocks(policy)]

    def stats(self) -> Stats:
        """Reads a whole local store, while takes go on."""
        return Stats(*self._measure())

    def __enter__(self: L) -> L:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<ration.Limiter {self.name!r}>"


def _bytes_of(text: Text) -> bytes:
    return text.encode() if isinstance(text, str) else text
