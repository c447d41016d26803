"""The nginx module beside limit_req, under wrk on loopback.

Each nginx has one worker, on the first processor, and serves empty_gif from the same location. wrk
has the last processor, one thread and 64 connections. No limit is ever reached, and the module uses
a file store and sends its header fields. The two take turns of 1 s. Of 21 rounds, each row has the
one with the median ratio.
"""

import shutil
from contextlib import ExitStack

from ports import free_port
from report import BUILD, SOURCE, Table, comparison_table
from serve.suite import ON_FIRST, ON_LAST, compare, scratch_with, start

LIMIT_REQ = ("limit_req_zone $binary_remote_addr zone=site:10m rate=10000000r/s;"
             "limit_req zone=site burst=1000000 nodelay;")
ONE_POLICY = """
[store]
url = file:store
[policy site]
match = /*
limits = 2000000000/min
"""
# Three of these match the request.
HUNDRED_POLICIES = ONE_POLICY + """
[policy api]
match = api.example.com/v1/*
key = header:Authorization
limits = 2000000000/min
[policy orders]
match = GET /v1/orders/*
limits = 2000000000/min
""" + "".join(f"[policy p{i}]\nmatch = POST /v1/thing{i}, /section{i}/*\nlimits = 100/min\n"
              for i in range(97))
PATH = "/v1/orders/1234?page=2"
HEADERS = ["Host: api.example.com", "Authorization: Bearer 0123456789abcdef"]


def start_nginx(stack: ExitStack, policies: str | None) -> str:
    """With the module if there are policies, else with limit_req. Returns the URL to ask."""
    port = free_port()
    limiter = "ration_policies site.ini;" if policies else LIMIT_REQ
    directory = scratch_with(stack, "site.conf", f"""{limiter}
        server {{ listen 127.0.0.1:{port}; location / {{ empty_gif; }} }}""")
    (directory / "site.ini").write_text(policies or "")
    shutil.copy(SOURCE / "tests/gateways/nginx-main.conf", directory)
    command = [*ON_FIRST, shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-p", ".",
               "-c", "nginx-main.conf"]
    if policies:
        command += ["-g", f"load_module {BUILD}/ngx_http_ration_module.so;"]
    return start(stack, port, command, directory).url(PATH)


def run() -> list[Table]:
    with ExitStack() as stack:
        peer = start_nginx(stack, None)
        comparisons = [
            compare(work, start_nginx(stack, policies), "limit_req", peer, ON_LAST, target, HEADERS)
            for work, policies, target in [("one policy", ONE_POLICY, 0.9),
                                           ("100 policies, three matching", HUNDRED_POLICIES, 0.85)]
        ]
    return [comparison_table("The nginx module, one worker each", comparisons)]
