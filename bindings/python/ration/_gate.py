"""What the WSGI and the ASGI middleware share: their arguments, and their answers."""

from __future__ import annotations

import hashlib
import json
import logging
import re
from collections.abc import Iterable, Sequence
from http import HTTPStatus
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import quote

from . import _core
from ._config import Config
from ._core import Result, StoreError
from ._limiter import Limiter, Location
from ._limits import Limits

App = TypeVar("App")

_log = logging.getLogger("ration")


class Response(NamedTuple):
    status: HTTPStatus
    headers: list[tuple[str, str]]
    body: bytes


class Gate(Generic[App]):
    def __init__(
        self,
        app: App,
        limits: str | Limiter,
        *,
        policy: str | None = None,
        store: Location | None = None,
        trusted_proxies: Sequence[str] | None = None,
    ) -> None:
        """`limits` is either of:

        - A rule for each client, such as "100/min". It is counted in `store`, as a policy with the
          name `policy`, or else one made from the rule: "100-min".
        - A Limiter. Every policy of it that matches a request applies, or else `policy` alone.
        """
        if isinstance(limits, str):
            policy = policy or _name_of(limits)
            server = None if trusted_proxies is None else {"trusted_proxies": trusted_proxies}
            limits = Limiter(store, policies=Config({policy: {"limits": limits}}, server=server))
        elif not isinstance(limits, Limiter):
            raise TypeError("limits is a rule or a Limiter, such as Limiter.from_policy_file(path)")
        elif store is not None or trusted_proxies is not None:
            raise ValueError("store and trusted_proxies go with a rule; a Limiter has its own")
        elif policy is not None:
            limits.policy(policy, "any")  # Reports an unknown name now, and not at each request.
        elif limits.config is None or not _core.config_has_match(limits.config._handle):
            raise ValueError("no policy has a match, so nothing would be limited; add one, such as "
                             "match = /*, or name a policy")
        self.app = app
        self.limiter = limits
        self._policy = policy
        self._log_lines = Limiter("memory:").limit("log", "1/s")

    def _match(
        self, method: str, path: bytes, query: bytes, peer: str, headers: list[tuple[bytes, bytes]]
    ) -> Limits:
        """`path` is decoded. The application routes by that, so policies are matched by it too."""
        target = quote(path if path.startswith(b"/") else b"/" + path, safe="/;").encode()
        return self.limiter.match(
            method,
            target + b"?" + query if query else target,
            peer=self._address(peer),
            host=next((value for name, value in headers if name.lower() == b"host"), None),
            headers=headers,
            policy=self._policy,
        )

    def _address(self, peer: str) -> str:
        if not peer:
            return "127.0.0.1"  # A Unix socket's other end is on this machine.
        try:
            self.limiter.client_key(peer)
        except ValueError:
            return "0.0.0.0"  # All that is no address is one client, and no trusted proxy.
        return peer

    def _refusal(self, limits: Limits, result: Result) -> Response | None:
        if result.degraded:
            self._report(result.error)
        if result.accepted:
            return None
        return _response(HTTPStatus.TOO_MANY_REQUESTS, "text/plain; charset=utf-8",
                         "Too many requests\n", limits.headers(result))

    def _failure(self, error: StoreError) -> Response:
        """The error's text names the store, so it goes to the log and not to the public."""
        self._report(error)
        body = {"cause": error.code, "error": "the rate limiter cannot answer; its log says why"}
        return _response(HTTPStatus.SERVICE_UNAVAILABLE, "application/json", json.dumps(body))

    def _release(self, limits: Limits, receipt: str) -> None:
        """The response has gone out, so a failure is only logged. The leases then run out."""
        try:
            limits.release(receipt)
        except StoreError as error:
            self._report(error)

    def _report(self, error: object) -> None:
        if self._log_lines.take():
            _log.error("%s", error)


def _name_of(rule: str) -> str:
    """So that applications with different rules keep different counts."""
    name = re.sub(r"[^a-z0-9.]+", "-", rule.lower()).strip("-.")
    if 0 < len(name) <= 64 and "+" not in rule:  # tz=+05:30 would read like tz=-05:30
        return name
    return f"{name[:55] or 'rule'}-{hashlib.sha256(rule.encode()).hexdigest()[:8]}"


def _response(
    status: HTTPStatus, content_type: str, text: str, headers: Iterable[tuple[str, str]] = ()
) -> Response:
    body = text.encode()
    return Response(
        status, [("Content-Type", content_type), ("Content-Length", str(len(body))), *headers], body
    )
