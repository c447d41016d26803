from flask import Flask, abort, request
from ration.flask import limit
from ration.wsgi import RateLimitMiddleware

import shop

app = Flask(__name__)


@app.after_request
def allow_any_origin(response):
    response.headers["Access-Control-Allow-Origin"] = "*"
    return response


def view():
    wish = shop.work(request.endpoint, request)
    if wish == "missing":
        abort(404)
    return app.response_class(shop.stream()) if wish == "stream" else ("served", int(wish))


for route, limits in shop.limits_by_route(limit, str).items():
    app.add_url_rule(f"/{route}", route, shop.decorated(view, limits), methods=["POST"])

if shop.is_wrapped:
    app.wsgi_app = RateLimitMiddleware(app.wsgi_app, shop.limiter)
