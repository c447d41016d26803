"""One policy file for a whole shop holds each of its limits, while many visitors arrive at once.
Its periods are far longer than a test may take, so the counts are exact on any machine."""
import random
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import gateways
import harness

CUSTOMERS = "Bearer pro pro\nBearer partner partner\nBearer abuser abuser\n"
LOGINS = ["/login", "/LOGIN/", "/password/reset", "/static/../login", "//login;a"]
SCHEMES = ["Bearer ", "bearer ", "BEARER  "]
INVENTOR = "127.0.9.9"

servers = ExitStack()
unittest.addModuleCleanup(servers.close)
store_urls = {}


def start_cluster():
    nodes = [servers.enter_context(harness.Redis(
        "--cluster-enabled", "yes", "--cluster-port", str(harness.free_port()))) for _ in range(3)]
    harness.run("redis-cli", "--cluster", "create", "--cluster-yes",
                *(f"127.0.0.1:{node.port}" for node in nodes), check=True)
    harness.wait_until(lambda: all("cluster_state:ok" in node.cli("cluster", "info")
                                   for node in nodes), "the cluster to form")
    return f"redis+cluster://127.0.0.1:{nodes[0].port}"


def setUpModule():
    store_urls.update(redis=servers.enter_context(harness.Redis()).url, cluster=start_cluster())


def crowd():
    """Each visit as its group, then the arguments of visit(). But for the inventor of API keys,
    visitors come from enough addresses to stay within the limit on each."""
    def call(token, i, source):
        headers = {"Host": ["api.example.com", "x"][i % 2], "Authorization": SCHEMES[i % 3] + token}
        return "/v1/items", headers, b"", source

    visits = [("login", LOGINS[i % len(LOGINS)], {}, b"guess", "127.0.9.1") for i in range(30)]
    for net, (token, count) in enumerate(
            [("plain", 130), ("pro", 130), ("partner", 130), ("abuser", 10)], 1):
        visits += [(token, *call(token, i, f"127.0.{net}.{1 + i % 25}")) for i in range(count)]
    random.Random(1).shuffle(visits)
    return visits + [("inventor", *call(f"invented{i}", i, INVENTOR)) for i in range(200)]


class Load:
    def assert_each_limit_holds(self, store):
        self.write("customers.txt", CUSTOMERS)
        self.open_site((harness.SOURCE / "tests/gateways/shop.ini").read_text(), store)
        visits = crowd()
        self.server.call("take", "api", "header:Bearer pro", tier="pro", cost=900)
        with ThreadPoolExecutor(16) as pool:
            statuses = list(pool.map(lambda visit: self.visit(*visit[1:]).status, visits))

        self.assertEqual(set(statuses), {200, 429})
        passed = Counter(visit[0] for visit, status in zip(visits, statuses) if status == 200)
        self.assertEqual([path for path in self.served if path.startswith("/auth")], [])
        self.assertEqual(len(self.served), passed.total())
        self.assertEqual(passed, {"login": 10, "plain": 100, "pro": 100, "partner": 130,
                                  "inventor": 100})
        self.assertTrue(self.server.call("peek", "login", "127.0.9.1").json["blocked"])
        for visit, status in zip(visits, statuses):
            if visit[0] == "inventor" and status == 429:
                token = visit[2]["Authorization"].split()[1]
                self.assertEqual(self.server.used(f"header:Bearer {token}"), 0)

    def redis_store(self, name):
        return f"{store_urls[name]}?prefix={self.file}:&timeout=50s"

    def test_on_the_file_store(self):
        self.assert_each_limit_holds(f"file:{self.scratch}/store?keys=10000&log_space=1M")


class OnEveryStore(Load):
    def test_on_redis(self):
        self.assert_each_limit_holds(self.redis_store("redis"))

    def test_on_a_cluster(self):
        self.assert_each_limit_holds(self.redis_store("cluster"))


class Nginx(OnEveryStore, gateways.Nginx):
    pass


class Caddy(OnEveryStore, gateways.Caddy):
    pass


class HAProxy(Load, gateways.HAProxy):
    pass


if __name__ == "__main__":
    unittest.main()
