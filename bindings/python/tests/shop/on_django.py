import asyncio
import os

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.wsgi import get_wsgi_application
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.urls import path
from ration import asgi, wsgi
from ration.django import limit

import shop

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test",
                   MIDDLEWARE=[f"{__name__}.allow_any_origin"])
is_async = "uvicorn" in os.environ["SERVER"]


def allow_any_origin(get_response):
    def middleware(request):
        response = get_response(request)
        response["Access-Control-Allow-Origin"] = "*"
        return response
    return middleware


async def async_stream():
    for part in shop.stream():
        yield part
        await asyncio.sleep(0)


def view(request, route):
    wish = shop.work(route, request)
    if wish == "missing":
        raise Http404
    if wish == "stream":
        return StreamingHttpResponse(async_stream() if is_async else shop.stream())
    return HttpResponse("served", status=int(wish))


async def async_view(request, route):
    return view(request, route)


urlpatterns = [path(route, shop.decorated(async_view if is_async else view, limits),
                    {"route": route})
               for route, limits in shop.limits_by_route(limit, HttpResponse).items()]

app = get_asgi_application() if is_async else get_wsgi_application()
if shop.is_wrapped:
    app = (asgi if is_async else wsgi).RateLimitMiddleware(app, shop.limiter)
