"""What every kind of middleware shares: its arguments, its takes and its answers."""

from __future__ import annotations

import functools
import inspect
import json
import os
import sys
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, Generic, Optional, TypeVar, Union
from uuid import UUID
from weakref import WeakValueDictionary

from . import _core
from ._config import Config
from ._core import Group, Result
from ._errors import NeverFitsError, StoreError
from ._hold import Hold, RefusedError, log
from ._limiter import Limiter, Location
from ._places import place_of_middleware
from ._request import request_in
from ._runner import HOLD, Costs
from ._visit import Carrier, Visit

App = TypeVar("App")
R = TypeVar("R")  # the framework's request
T = TypeVar("T")

Term = Union[T, Callable[[R], Union[T, Awaitable[T]]], None]
Key = Union[str, bytes, int, UUID, None]
Cost = Union[int, Costs, None]

_PLAIN_TEXT = "text/plain; charset=utf-8"

# So that many routes need one set of connections.
_limiters: WeakValueDictionary[object, Limiter] = WeakValueDictionary()


class Rejection(Exception):
    """A response in the application's place."""

    def __init__(self, status: HTTPStatus, text: str, content_type: str = _PLAIN_TEXT) -> None:
        super().__init__(text)
        self.status = status
        self.body = text.encode()
        self.headers = {"Content-Type": content_type, "Content-Length": str(len(self.body))}


TOO_MANY_REQUESTS = Rejection(HTTPStatus.TOO_MANY_REQUESTS, "Too many requests\n")


def as_refusal(response: T) -> T:
    """A framework's response is a 200 unless it is told otherwise."""
    if getattr(response, "status_code", None) == HTTPStatus.OK:
        setattr(response, "status_code", HTTPStatus.TOO_MANY_REQUESTS.value)
    return response


class Gate(Generic[R]):
    def __init__(
        self,
        limits: str | Limiter,
        *,
        key: Term[Key, R] = None,
        tier: Term[Optional[str], R] = None,
        cost: Term[Cost, R] = None,
        skip: Term[object, R] = None,
        on_refused: Callable[[R, Result], Any] | None = None,
        policy: str | None = None,
        store: Location | Limiter | None = None,
        trusted_proxies: Sequence[str] | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        """`limits` is either of:

        - A rule for each client, such as "100/min". It is counted in `store`, apart from other
          routes and applications, unless they have the same `policy`.
        - A Limiter. Every policy of it that matches a request applies, or else `policy` alone.

        `key`, `tier`, `cost` and `skip` are functions of the request, or constants. A key of None
        is the client's address. `on_refused` may return a response in place of the usual 429.
        """
        self._rule = limits if isinstance(limits, str) else None
        self._policy = policy
        self._server = None if trusted_proxies is None else {"trusted_proxies": trusted_proxies}
        self._named_configs: dict[object, tuple[_core._Config, str]] = {}
        config: _core._Config | None
        if isinstance(limits, str):
            if tier is not None:
                raise ValueError("a rule has no tiers; use a Limiter with a policy that has some")
            config, policy = self._config_at(None)
            self.limiter = _limiter_for(store, clock, is_joined=self._policy is not None)
        elif not isinstance(limits, Limiter):
            raise TypeError("limits is a rule or a Limiter, such as Limiter.from_policy_file(path)")
        elif (store, trusted_proxies, clock) != (None, None, None):
            raise ValueError("store, trusted_proxies and clock go with a rule; a Limiter has "
                             "its own")
        else:
            config, self.limiter = limits._policies, limits
        if not _core.check_for_middleware(config, policy, cost is not None):
            raise ValueError("no policy has a match, so nothing would be limited; add one, such as "
                             "match = /*, or name a policy")
        terms: dict[str, Any] = {"skip": skip, "key": key, "tier": tier, "cost": cost}
        self._terms = {name: term for name, term in terms.items() if term is not None}
        self._on_refused = on_refused
        self._places: dict[object, str] = {}
        self._quiet_until = 0.0
        self._prepare()

    # ---- What a framework supplies ----------------------------------------------------------

    def _prepare(self) -> None:
        """The last step of __init__()."""

    def _carrier_to_match(self, carrier: Carrier, request: R) -> Carrier:
        return carrier

    def _place(self, request: R) -> str:
        """Where in which application this limit stands."""
        raise NotImplementedError

    async def _call_async(self, function: Callable[[R], Any], request: R) -> Any:
        return await settled(function(request))

    # ---- Letting a request in ---------------------------------------------------------------

    def _admit(self, visit: Visit, carrier: Carrier, request: R) -> Hold:
        """Raises RefusedError or Rejection. A request that was here before is not charged again."""
        if self not in visit.holds:
            terms = {}
            for name, term in self._terms.items():
                terms[name] = not_awaitable(term(request) if callable(term) else term, name)
                if terms.get("skip"):
                    break
            hold = self._hold(visit, carrier, request, **terms)
            try:
                visit.add(self, hold.__enter__(), carrier)
            except (RefusedError, NeverFitsError, StoreError) as error:
                raise self._answer_to(error, visit, hold) from None
            self._report(hold.result.error)
        return visit.holds[self]

    async def _admit_async(self, visit: Visit, carrier: Carrier, request: R, **known: Any) -> Hold:
        if self not in visit.holds:
            terms = {}
            for name, term in self._terms.items():
                terms[name] = known.get(name, term)
                if callable(term) and name not in known:
                    terms[name] = await self._call_async(term, request)
                if terms.get("skip"):
                    break
            hold = self._hold(visit, carrier, request, **terms)
            try:
                visit.add(self, await hold.__aenter__(), carrier)
            except (RefusedError, NeverFitsError, StoreError) as error:
                raise self._answer_to(error, visit, hold) from None
            self._report(hold.result.error)
        return visit.holds[self]

    def _hold(
        self, visit: Visit, carrier: Carrier, request: R, skip: object = False, key: Key = None,
        tier: str | None = None, cost: Cost = None,
    ) -> Hold:
        if self._on_refused is not None:
            visit.on_refused = functools.partial(self._on_refused, request)
        config, policy = self._policy_for(visit, request)
        if skip or cost == 0:
            return Hold(self.limiter, Group(self.limiter), 0, None, None, None)
        asked = request_in(self._carrier_to_match(carrier, request))
        try:
            group = self.limiter._match_group(config, policy, asked, _text_of(key), tier)
        except ValueError as error:
            self._report(error)
            status = HTTPStatus.BAD_REQUEST if tier is None else HTTPStatus.INTERNAL_SERVER_ERROR
            raise Rejection(status, "The rate limiter cannot read this request\n") from None
        if cost is not None and isinstance(cost, Mapping):
            return Hold(self.limiter, group, HOLD, None, cost, None)
        return Hold(self.limiter, group, HOLD if group.may_lease else 0, cost, None, None)

    def _policy_for(self, visit: Visit, request: R) -> tuple[_core._Config | None, str | None]:
        if self._rule is None:
            return self.limiter._policies, self._policy
        if self._policy is not None:
            return self._config_at(None)
        place = self._place(request)
        alike = visit.places.count((place, self._rule))  # by user and by team, say
        visit.places.append((place, self._rule))
        return self._config_at(f"{place} #{alike}" if alike else place)

    def _config_at(self, place: str | None) -> tuple[_core._Config, str]:
        """A policy file with the rule as its one policy, and the name of that."""
        if place not in self._named_configs:
            assert self._rule is not None
            name = self._policy or _core.name_policy(self._rule, place)
            config = Config({name: {"limits": self._rule}}, server=self._server)
            self._named_configs[place] = config._handle, name
        return self._named_configs[place]

    def _answer_to(self, error: Exception, visit: Visit, hold: Hold) -> Exception:
        if isinstance(error, RefusedError):
            self._report(error.result.error)
            error.headers = hold._group.headers(*visit.groups)
            return error
        if isinstance(error, StoreError):
            self._report(error)  # Its text names the store, so it is not for the public.
            text = "the rate limiter cannot answer; its log says why"
            body = json.dumps({"cause": error.code, "error": text})
            return Rejection(HTTPStatus.SERVICE_UNAVAILABLE, body, "application/json")
        text = "The request costs more than its limit ever allows\n"
        return Rejection(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, text)

    def _report(self, error: object) -> None:
        """At most once a second."""
        if error is not None and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + 1
            log.error("%s", error)


class Middleware(Gate[Carrier], Generic[App]):
    """A gate around a whole application."""

    def __init__(
        self,
        app: App,
        limits: str | Limiter,
        *,
        key: Term[Key, Any] = None,
        tier: Term[Optional[str], Any] = None,
        cost: Term[Cost, Any] = None,
        skip: Term[object, Any] = None,
        on_refused: Callable[[Any, Result], Any] | None = None,
        policy: str | None = None,
        store: Location | Limiter | None = None,
        trusted_proxies: Sequence[str] | None = None,
        clock: Callable[[], float] | None = None,
    ) -> None:
        super().__init__(
            limits, key=key, tier=tier, cost=cost, skip=skip, on_refused=on_refused, policy=policy,
            store=store, trusted_proxies=trusted_proxies, clock=clock,
        )
        self.app = app
        self._own_place = place_of_middleware(app, self._rule or "", sys._getframe(1))

    def _place(self, request: Carrier) -> str:
        return self._own_place


async def settled(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def not_awaitable(value: T, name: str) -> T:
    """A coroutine is true, and would skip every request."""
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError(f"{name} is async, and this request is served without an event loop")
    return value


def _text_of(key: object) -> str | bytes | None:
    """Most other objects would show their address, which is another in each request."""
    if key is None or isinstance(key, bytes):
        return key
    if isinstance(key, (str, int, UUID)):
        return str(key).encode(errors="surrogatepass")
    raise TypeError(f"a key is a str, bytes, an int, a UUID or None, not {type(key).__name__}")


def _limiter_for(
    store: Location | Limiter | None, clock: Callable[[], float] | None, is_joined: bool
) -> Limiter:
    """A store in memory is a new one each time, as tests expect, unless a policy has to join it."""
    if isinstance(store, Limiter):
        if clock is not None:
            raise ValueError("a Limiter has its own clock")
        return store
    identity = store, os.environ.get("RATION_STORE"), clock, is_joined
    limiter = _limiters.get(identity) or Limiter(store, clock=clock)
    if not limiter.name.startswith("memory:") or (is_joined and store is None):
        _limiters[identity] = limiter
    return limiter
