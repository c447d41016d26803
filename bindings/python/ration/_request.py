"""From a WSGI environ or an ASGI scope to the request that the library matches."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any

from . import _core

_NEEDS_ESCAPE = re.compile(rb"[^\w.~/;-]")


def request_in(carrier: Mapping[str, Any]) -> _core._Request:
    """The application routes by the decoded path, so policies are matched by that too."""
    if "REQUEST_METHOD" in carrier:
        method, peer = carrier["REQUEST_METHOD"], carrier.get("REMOTE_ADDR")
        mount = _raw(carrier.get("SCRIPT_NAME", "")).rstrip(b"/")
        path = mount + _raw(carrier.get("PATH_INFO", ""))
        query = _raw(carrier.get("QUERY_STRING", ""))
        headers = [(field, _raw(carrier[name])) for name in carrier if (field := _field_of(name))]
    else:
        method, peer = carrier.get("method", "GET"), (carrier.get("client") or [""])[0]
        mount = carrier.get("root_path", "").encode(errors="replace").rstrip(b"/")
        path = carrier["path"].encode(errors="replace")
        if not (path + b"/").startswith(mount + b"/"):  # Servers differ in whether it does.
            path = mount + path
        query = carrier.get("query_string", b"")
        headers = [(name.lower(), value) for name, value in carrier["headers"]]
    target = b"/" + _NEEDS_ESCAPE.sub(_escaped, path.removeprefix(b"/"))
    target += b"?" + query if query else b""
    host = dict(reversed(headers)).get(b"host")
    return method, host, target, mount or None, peer, tuple(headers)


@functools.lru_cache(maxsize=1024)
def _field_of(variable: str) -> bytes | None:
    if not variable.startswith(("HTTP_", "CONTENT_")):
        return None
    return _raw(variable.removeprefix("HTTP_").replace("_", "-").lower())


def _raw(text: object) -> bytes:
    """WSGI gives the request's bytes as Latin-1 text."""
    return str(text).encode("latin-1", "backslashreplace")


def _escaped(byte: re.Match[bytes]) -> bytes:
    return b"%%%02X" % ord(byte[0])
