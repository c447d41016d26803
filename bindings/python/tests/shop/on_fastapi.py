from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import PlainTextResponse, StreamingResponse
from ration.asgi import RateLimitMiddleware
from ration.fastapi import limit

import shop

app = FastAPI()
app.add_middleware(CORSMiddleware, allow_origins=["*"])


def view(request: Request):
    wish = shop.work(request.url.path.rpartition("/")[2], request)
    if wish == "missing":
        raise HTTPException(404)
    if wish == "stream":
        return StreamingResponse(shop.stream())
    return PlainTextResponse("served", int(wish))


for route, limits in shop.limits_by_route(limit, PlainTextResponse).items():
    app.post(f"/{route}", dependencies=[Depends(one, use_cache=False) for one in limits])(view)

if shop.is_wrapped:
    app.add_middleware(RateLimitMiddleware, limits=shop.limiter)
