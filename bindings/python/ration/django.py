"""Limits for Django's views, as decorators.

    @limit("5/min", key=lambda request: request.user.pk)
    def search(request): ...
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, TypeVar, cast

from asgiref.sync import iscoroutinefunction, sync_to_async
from django.conf import settings
from django.core.exceptions import BadRequest, PermissionDenied, SuspiciousOperation
from django.db import connections
from django.http import Http404, HttpResponse

from ._gate import TOO_MANY_REQUESTS, Gate, Rejection, as_refusal, not_awaitable, settled
from ._hold import RefusedError
from ._places import application_of
from ._visit import Carrier, Visit

__all__ = ["limit"]

F = TypeVar("F", bound=Callable[..., Any])

_STATUSES = {Http404: 404, PermissionDenied: 403, BadRequest: 400, SuspiciousOperation: 400}


class limit(Gate[Any]):
    """Decorates a view, or stands in MIDDLEWARE. The request's Hold is `request.ration`."""

    sync_capable = True
    async_capable = True

    def __call__(self, view: F) -> F:
        def limited(request: Any, *arguments: Any, **keywords: Any) -> Any:
            passage = _Passage(request, view)
            try:
                request.ration = self._admit(passage.visit, passage.carrier, request)
                return passage.respond(view(request, *arguments, **keywords))
            except Rejection as rejection:
                return passage.respond(_response_of(rejection))
            except RefusedError as error:
                if self in passage.visit.holds and request.resolver_match is not None:
                    _roll_back()
                return passage.respond(_refusal(request, error))
            except Exception as error:
                passage.fail(error)
                raise
            finally:
                if passage.ends_here:
                    passage.visit.finish()

        async def limited_async(request: Any, *arguments: Any, **keywords: Any) -> Any:
            passage = _Passage(request, view)
            try:
                request.ration = await self._admit_async(passage.visit, passage.carrier, request)
                return passage.respond(await view(request, *arguments, **keywords))
            except Rejection as rejection:
                return passage.respond(_response_of(rejection))
            except RefusedError as error:
                own = await settled(await sync_to_async(passage.visit.refuse)(error))
                return passage.respond(_own_or_usual(own))
            except Exception as error:
                passage.fail(error)
                raise
            finally:
                if passage.ends_here:
                    await passage.visit.finish_async()

        wrapper = functools.wraps(view)(limited_async if iscoroutinefunction(view) else limited)
        setattr(wrapper, "process_exception", _refusal)  # Django calls it on middleware.
        return cast(F, wrapper)

    async def _call_async(self, function: Callable[[Any], Any], request: Any) -> Any:
        """`request.user` may query the database, which Django forbids on the event loop."""
        if not iscoroutinefunction(function):
            function = sync_to_async(function)
        return await settled(await function(request))

    def _carrier_to_match(self, carrier: Carrier, request: Any) -> Carrier:
        """The request as Django sees it, with its paths in Latin-1 again."""
        mount = request.path.removesuffix(request.path_info)
        mount = mount if mount != request.path else ""
        return {**request.META, "SCRIPT_NAME": mount.encode().decode("latin-1"),
                "PATH_INFO": request.path_info.encode().decode("latin-1")}

    def _place(self, request: Any) -> str:
        """A route's name is the same in every language, and its pattern may not be."""
        application = application_of(settings.ROOT_URLCONF)
        if (match := request.resolver_match) is None:
            return application
        # method_decorator() binds a class's get() or post(), and those are limited apart.
        view = inspect.unwrap(request._ration_view, stop=lambda view: hasattr(view, "func"))
        method = getattr(getattr(view, "func", None), "__name__", "")
        return f"{application} {method} {match.view_name if match.url_name else '/' + match.route}"


class _Passage:
    """A request's way through one decorator, which sees to the Visit if it is the outermost."""

    def __init__(self, request: Any, view: object) -> None:
        request._ration_view = view
        self.carrier = _carrier_of(request)
        joined = Visit.open_in(self.carrier)
        self.visit = joined or Visit(self.carrier)
        self._is_outermost = self.ends_here = joined is None

    def respond(self, response: Any) -> Any:
        if not self._is_outermost:
            return response
        for name, value in self.visit.respond(response.status_code, response.items()):
            response[name] = value
        if response.streaming and self.visit.needs_finish:
            kind = _AsyncStream if getattr(response, "is_async", False) else _Stream
            response.streaming_content = kind(response.streaming_content, self.visit)
            self.ends_here = False
        return response

    def fail(self, error: Exception) -> None:
        """Django makes the response further out."""
        if self._is_outermost:
            known = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
            self.visit.respond(next(known, getattr(error, "status_code", 500)), ())


class _Content:
    """Under ASGI, Django does not close the response of a client that has hung up."""

    def __init__(self, content: Any, visit: Visit) -> None:
        self._content = content
        self._visit = visit
        self.close = visit.finish


class _Stream(_Content):
    def __iter__(self) -> Iterator[bytes]:
        try:
            yield from self._content
        finally:
            self._visit.finish()


class _AsyncStream(_Content):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for part in self._content:
                yield part
        finally:
            await self._visit.finish_async()


def _carrier_of(request: Any) -> Carrier:
    return cast(Carrier, getattr(request, "scope", request.META))


def _refusal(request: Any, error: Exception) -> Any:
    visit = Visit.open_in(_carrier_of(request))
    if visit is None or not isinstance(error, RefusedError):
        return None
    return _own_or_usual(not_awaitable(visit.refuse(error), "on_refused"))


def _own_or_usual(own: Any) -> Any:
    return _response_of(TOO_MANY_REQUESTS) if own is None else as_refusal(own)


def _response_of(rejection: Rejection) -> Any:
    return HttpResponse(rejection.body, status=rejection.status.value, headers=rejection.headers)


def _roll_back() -> None:
    """As the exception would have, under ATOMIC_REQUESTS."""
    for connection in connections.all():
        if connection.settings_dict["ATOMIC_REQUESTS"] and connection.in_atomic_block:
            connection.set_rollback(True)
