"""What the applications of test_routes.py share. Each has the same routes."""
import os
import time
from pathlib import Path

import ration

limiter = ration.Limiter(policies={
    "plan": {"limits": "1/h", "tier.pro": "3/h"},
    "guess": {"limits": "2/h", "refund": "2xx"},
    "probe": {"limits": "2/h", "count": ["404", "500"]},
    "export": {"limits": "1 concurrent lease=1h"},
    "without": {"match": "POST /without", "limits": "2/h"},
    "with": {"match": "POST /api/with", "limits": "2/h"},
    "outer": {"match": "/stacked", "limits": "50/h"},
})
is_wrapped = "WRAPPED" in os.environ


def header(name):
    return lambda request: request.headers.get(name)


user = header("X-User")


def limits_by_route(limit, response_of):
    """Each route's limits, from the outermost."""
    hourly = limit("2/h", key=user)
    return {
        "search": [limit("20/h", key=user)],
        "first": [hourly],
        "second": [hourly],
        "third": [limit("2/h", key=user)],
        "joined": [limit("2/h", key=user, policy="both")],
        "joined-too": [limit("2/h", key=user, policy="both")],
        "stacked": [limit("9/h", key=user), limit("2/h", key=user), limit("7/h", key=user)],
        "team": [limit("2/h", key=user), limit("2/h", key=header("X-Team"))],
        "twice": [hourly, hourly],
        "costly": [limit("10/h", key=user, cost=lambda request: int(header("X-Cost")(request)),
                         skip=header("X-Staff"))],
        "plan": [limit(limiter, policy="plan", key=user, tier=header("X-Plan"))],
        "own": [limit("1/h", key=user, on_refused=lambda request, result: response_of(
            f"{user(request)} has used {result.used}"))],
        "inner": [limit("9/h", key=user)],
        "guess": [limit(limiter, policy="guess", key=user)],
        "probe": [limit(limiter, policy="probe", key=user)],
        "export": [limit(limiter, policy="export", key=user)],
        "without": [],
        "with": [],
    }


def work(route, request):
    """Returns what the client has asked for: a status, "stream" or "missing"."""
    if route == "inner":
        with limiter.limit(f"inner:{user(request)}", "1/h").hold():
            pass
    wish = header("X-Wish")(request) or "200"
    if wish == "crash":
        raise KeyError(wish)
    return wish


def stream():
    while not Path("end-of-stream").exists():
        yield b"."
        time.sleep(0.01)


def decorated(view, limits):
    for limit in reversed(limits):
        view = limit(view)
    return view
