"""What the WSGI and the ASGI middleware share: their arguments, and their answers."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from http import HTTPStatus
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import quote

from . import _core
from ._actions import Action
from ._config import Config
from ._core import StoreError
from ._hold import Hold, RefusedError, log
from ._limiter import Limiter, Location

App = TypeVar("App")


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
            policy = policy or _core.name_policy(limits, None)
            server = None if trusted_proxies is None else {"trusted_proxies": trusted_proxies}
            limits = Limiter(store, policies=Config({policy: {"limits": limits}}, server=server))
        elif not isinstance(limits, Limiter):
            raise TypeError("limits is a rule or a Limiter, such as Limiter.from_policy_file(path)")
        elif store is not None or trusted_proxies is not None:
            raise ValueError("store and trusted_proxies go with a rule; a Limiter has its own")
        self._config = None if limits.config is None else limits.config._handle
        if not _core.check_for_middleware(self._config, policy, False):
            raise ValueError("no policy has a match, so nothing would be limited; add one, such as "
                             "match = /*, or name a policy")
        self.app = app
        self.limiter = limits
        self._policy = policy
        self._log_lines = Limiter("memory:").limit("log", "1/s")

    def _hold(
        self, method: str, path: bytes, query: bytes, peer: str, headers: list[tuple[bytes, bytes]]
    ) -> Hold:
        """`path` is decoded. The application routes by that, so policies are matched by it too."""
        target = quote(path if path.startswith(b"/") else b"/" + path, safe="/;").encode()
        host = next((value for name, value in headers if name.lower() == b"host"), None)
        request = (method, host, target + b"?" + query if query else target, None,
                   self._address(peer), tuple(headers))
        assert self._config is not None
        group = self.limiter._match_group(self._config, self._policy, request, None, None)
        return Hold(self.limiter, group, Action(_core.TAKE, _core.HOLD if group.may_lease else 0))

    def _address(self, peer: str) -> str:
        if not peer:
            return "127.0.0.1"  # A Unix socket's other end is on this machine.
        try:
            self.limiter.client_key(peer)
        except ValueError:
            return "0.0.0.0"  # All that is no address is one client, and no trusted proxy.
        return peer

    def _refusal(self, error: RefusedError) -> Response:
        return _response(HTTPStatus.TOO_MANY_REQUESTS, "text/plain; charset=utf-8",
                         "Too many requests\n", error.headers.items())

    def _failure(self, error: StoreError) -> Response:
        """The error's text names the store, so it goes to the log and not to the public."""
        self._report(error)
        body = {"cause": error.code, "error": "the rate limiter cannot answer; its log says why"}
        return _response(HTTPStatus.SERVICE_UNAVAILABLE, "application/json", json.dumps(body))

    def _report(self, error: object) -> None:
        if error is not None and self._log_lines.take():
            log.error("%s", error)


def _response(
    status: HTTPStatus, content_type: str, text: str, headers: Iterable[tuple[str, str]] = ()
) -> Response:
    body = text.encode()
    return Response(
        status, [("Content-Type", content_type), ("Content-Length", str(len(body))), *headers], body
    )
