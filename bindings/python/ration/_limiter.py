"""An open store, with its policies."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping
from operator import index
from typing import Literal, NamedTuple, TypeVar, Union, overload
from weakref import WeakKeyDictionary

from ._config import Config, Settings
from ._core import Group, Result
from ._errors import StoreError
from ._limits import Headers, Limits, Text, fields_of
from ._runner import CLEAR, Runner

Location = Union[str, "os.PathLike[str]"]
OnFailure = Literal["error", "accept", "refuse", "local"]
Batch = Iterable[Union[Limits, tuple[Limits, int]]]
L = TypeVar("L", bound="Limiter")

_ON_FAILURE = (None, "error", "accept", "refuse", "local")  # in the order of ration_on_failure


class Block(NamedTuple):
    """Where the store had no room for their text, `key` and `policy` are None."""

    policy: str | None
    key: bytes | None
    ends_in: float


class Override(NamedTuple):
    policy: str
    key: bytes
    ends_in: float
    tier: str


class Stats(NamedTuple):
    """Sizes are bytes. The store grows by itself, up to `max_size`."""

    capacity: int
    live_keys: int
    log_space: int
    log_space_used: int
    size: int
    max_size: int


class Limiter(Runner):
    """A store of counts. Threads can share it, and so can both sides of a fork."""

    def __init__(
        self,
        store: Location | None = None,
        *,
        policies: Config | Mapping[str, Settings] | None = None,
        namespace: str | None = None,
        on_failure: OnFailure | None = None,
        fallback: Location | None = None,
        create: bool = True,
        clock: Callable[[], float] | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> None:
        """Opens `store`, a URL or a path.

        Without one it is that of `policies`, else $RATION_STORE, else the user's default store.
        With a `clock` it is a new memory: store, since a file would remember that clock's time.
        """
        if on_failure not in _ON_FAILURE:
            raise ValueError(f"on_failure is one of {_ON_FAILURE[1:]}, not {on_failure!r}")
        self.config = Config(policies) if isinstance(policies, Mapping) else policies
        self._policies = None if self.config is None else self.config._handle
        self._sleep = sleep
        self._has_own_time = clock is not None or sleep is not None
        self._inboxes = WeakKeyDictionary()
        if store is None and clock is not None:
            store = "memory:"
        super().__init__(
            None if store is None else os.fsencode(store),
            self._policies,
            namespace,
            _ON_FAILURE.index(on_failure),
            None if fallback is None else os.fsencode(fallback),
            create,
            clock,
            Limits,
        )

    @classmethod
    def from_policy_file(
        cls: type[L],
        path: Location,
        store: Location | None = None,
        *,
        namespace: str | None = None,
        clock: Callable[[], float] | None = None,
        sleep: Callable[[float], object] | None = None,
    ) -> L:
        """`store` takes the place of the file's own."""
        policies = Config.load(path)
        return cls(store, policies=policies, namespace=namespace, clock=clock, sleep=sleep)

    def match(
        self,
        method: Text,
        target: Text,
        *,
        peer: str,
        host: Text | None = None,
        headers: Headers = (),
        policy: str | None = None,
    ) -> Limits:
        """What an HTTP request has to pass: every policy that matches it, or else `policy` alone.

        `target` is "/path?query", still percent-encoded. `peer` is the connection's address.
        """
        request = method, host, target, None, peer, fields_of(headers)
        return self._match(self._policies, policy, request)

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
        pairs = [item if isinstance(item, tuple) else (item, 1) for item in batch]
        if not all(limits._store is self and 0 <= index(cost) < 2**63 for limits, cost in pairs):
            raise ValueError("a batch takes Limits of this Limiter, and no negative or huge cost")
        results: list[Result | Exception] = []
        with contextlib.suppress(ValueError):  # The batch below reports it.
            for limits, cost in pairs:
                if (result := limits._take_at_once(cost)) is None:
                    break
                results.append(result)
        takes = [(_or_error(limits._group), cost) for limits, cost in pairs[len(results):]]
        self._run_batch(*((group, cost) for group, cost in takes if isinstance(group, Group)))
        for group, _ in takes:
            group = _or_error(group.check) if isinstance(group, Group) else group
            results.append(group.result if isinstance(group, Group) else group)
        if not return_exceptions:
            for outcome in results:
                if isinstance(outcome, Exception):
                    raise outcome
        return results

    def blocks(self, policy: str | None = None) -> list[Block]:
        """The blocks of one policy, or all that the store has, in no order."""
        return [Block(*entry[:3]) for entry in self._list(policy, False)]

    def overrides(self, policy: str | None = None) -> list[Override]:
        """What override_tier() has set under one policy, or under all, in no order."""
        return [Override(*entry) for entry in self._list(policy, True)]

    def clear(self, key: Text, /) -> bool:
        """Forgets the key under every rule, but not in policies. Returns whether it had state."""
        return Group(self, key).run(CLEAR).done

    def stats(self) -> Stats:
        """Reads a whole local store, while takes go on."""
        return Stats(*self._measure())

    def close(self) -> None:
        """Closes the store as soon as the takes and holds that are under way have ended."""
        self._inboxes.clear()
        self._keepers.clear()

    def __enter__(self: L) -> L:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<ration.Limiter {self.name!r}>"


def _or_error(get_group: Callable[[], Group]) -> Group | Exception:
    try:
        return get_group()
    except (ValueError, StoreError) as error:
        return error
