"use strict";
// What the middleware of every framework does alike.

const assert = require("node:assert/strict");
const { once } = require("node:events");
const net = require("node:net");
const { Readable } = require("node:stream");
const { describe, test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");

const Fastify = require("fastify");
const { Limiter } = require("ration");
const { deadStore, linger, serve, until } = require("./support.js");

const frozen = (policies) => new Limiter({ policies, clock: () => 0 });
const as = (user, more) => ({ headers: { user, ...more } });
const key = (request) => request.headers.user;
const ok = (request, response) => response.end("ok");

/** Each makes an app that sends every path under `prefix` through `hooks` to `handler`. */
const viaExpress = (name) => ({
  rateLimit: require("ration/express").rateLimit,
  make(hooks, handler, prefix = "/") {
    const express = require(name);
    const router = express.Router().use(hooks);
    // Express 4 leaves a rejection to the handler.
    const handle = (request, response, next) => handler(request, response)?.catch?.(next);
    return express().set("env", "test").use(prefix, router.all(/.*/, handle));
  },
});
const FRAMEWORKS = {
  express: viaExpress("express"),
  express4: viaExpress("express4"),
  fastify: {
    rateLimit: require("ration/fastify").rateLimit,
    make(hooks, handler, prefix) {
      const handle = (request, reply) => {
        const returned = handler(request, reply.raw);
        return returned instanceof Promise ? returned : undefined;
      };
      const routes = async (scope) => {
        for (const hook of hooks) scope.addHook("onRequest", hook);
        scope.all("/*", handle);
      };
      return Fastify().register(routes, { prefix });
    },
  },
};

for (const [name, { rateLimit, make }] of Object.entries(FRAMEWORKS)) {
  const start = (t, hooks, handler = ok, prefix) => serve(t, make(hooks, handler, prefix));

  describe(name, { concurrency: true }, () => {
    test("a user has one count on any address, and a visitor that of the address", async (t) => {
      let now = 0;
      const { ask, statuses } = await start(t, [rateLimit("1/min", { key, clock: () => now })]);
      const from = async (address, headers) =>
        (await ask("/", { headers: { "X-Forwarded-For": address, ...headers } })).status;
      assert.equal(await from("192.0.2.1", { user: "alice" }), 200);
      assert.equal(await from("192.0.2.2", { user: "alice" }), 429);
      assert.equal(await from("192.0.2.2", { user: "192.0.2.1" }), 200);
      assert.deepEqual([await from("192.0.2.1"), await from("192.0.2.1")], [200, 429]);
      now = 60000;
      assert.deepEqual(await statuses(2, "/", as("alice")), [200, 429]);
    });

    test("tier, cost and skip are asked, and may be async", async (t) => {
      const limiter = frozen({ api: { match: "/*", limits: "2/h", "tier.pro": "9/h" } });
      const options = {
        key: async () => 7,
        tier: (request) => request.headers.user,
        cost: async (request) => Number(request.headers.cost ?? 1),
        skip: async (request) => request.url === "/free",
      };
      const { statuses } = await start(t, [rateLimit(limiter, options)]);
      assert.deepEqual(await statuses(3, "/", as("pro", { cost: 4 })), [200, 200, 429]);
      assert.deepEqual([await statuses(1), await statuses(1, "/free")], [[429], [200]]);
      assert.deepEqual(await statuses(1, "/", as("pro", { cost: 10 })), [429]);
      assert.deepEqual(await statuses(1, "/", as("no such tier")), [500]);
      assert.equal(limiter.policy("api", "app:7").peekSync().used, 8);
    });

    test("a key that fails lets nothing pass", async (t) => {
      for (const bad of [() => Promise.reject(), () => ({ id: 1 }), () => true]) {
        const { statuses } = await start(t, [rateLimit("9/h", { key: bad, store: "memory:" })]);
        assert.deepEqual(await statuses(1), [500]);
      }
    });

    test("a refusal keeps the application's fields, and onRefused words it", async (t) => {
      const cors = (request, response, next) => {
        response.header("Access-Control-Allow-Origin", "*");
        next();
      };
      const worded = (request, response, { limit }) => response.send({ limit });
      for (const [onRefused, expected] of [
        [undefined, "Too many requests\n"],
        [worded, '{"limit":1}'],
      ]) {
        const { ask } = await start(t, [cors, rateLimit("1/min", { onRefused, clock: () => 0 })]);
        await ask();
        const { status, body, headers } = await ask();
        assert.deepEqual(
          [status, body, headers["retry-after"], headers["access-control-allow-origin"]],
          [429, expected, "60", "*"],
        );
      }
    });

    test("stacked middleware reports the limit that binds, and each charges once", async (t) => {
      const [tight, loose] = ["2/min", "50/h"].map((rule, index) =>
        rateLimit(rule, { policy: `p${index}`, clock: () => 0 }),
      );
      const { headers } = await (await start(t, [tight, loose, tight])).ask();
      assert.equal(headers.ratelimit, '"p0";r=1;t=60');
      assert.equal(headers["ratelimit-policy"], '"p0";q=2;w=60, "p1";q=50;w=3600');
    });

    test("a pattern fits with and without the mount prefix", async (t) => {
      for (const match of ["POST /login", "POST /api/login"]) {
        const limiter = frozen({ login: { match, limits: "1/h" } });
        const { statuses } = await start(t, [rateLimit(limiter)], ok, "/api");
        assert.deepEqual(await statuses(2, "/api/login?x", { method: "POST" }), [200, 429], match);
        assert.deepEqual(await statuses(2, "/api/other", { method: "POST" }), [200, 200]);
      }
    });

    test("refund and count see the status, also of a handler that throws", async (t) => {
      const limiter = frozen({
        login: { match: "/login/*", limits: "2/h", refund: "2xx" },
        faults: { match: "/page/*", limits: "2/h", count: "404, 500" },
      });
      const { statuses } = await start(t, [rateLimit(limiter)], (request, response) => {
        response.statusCode = Number(request.url.slice(-3));
        if (response.statusCode === 500) throw new Error("the handler's own");
        response.end();
      });
      assert.deepEqual(await statuses(3, "/login/200"), [200, 200, 200]);
      assert.deepEqual(await statuses(3, "/login/401"), [401, 401, 429]);
      assert.deepEqual(await statuses(3, "/page/200"), [200, 200, 200]);
      assert.deepEqual(await statuses(1, "/page/404"), [404]);
      assert.deepEqual(await statuses(2, "/page/500"), [500, 429]);
    });

    test("a blocked network is refused whatever its key, and an override holds", async (t) => {
      const limiter = frozen({ api: { match: "/*", limits: "1/h", "tier.pro": "3/h" } });
      const { statuses } = await start(t, [rateLimit(limiter, { key })]);
      await limiter.block(null, "203.0.113.0/24", "1h");
      const inside = as("alice", { "X-Forwarded-For": "203.0.113.9" });
      assert.deepEqual(await statuses(1, "/", inside), [429]);
      assert.equal(await limiter.unblock(null, "203.0.113.0/24"), true);
      await limiter.overrideTier("api", "app:alice", "pro", "1d");
      assert.deepEqual(await statuses(4, "/", inside), [200, 200, 200, 429]);
    });

    test("a handler settles its estimate, and its RefusedError is a 429", async (t) => {
      const limiter = frozen({ model: { match: "/*", limits: "100 tokens/h" } });
      const hook = rateLimit(limiter, { cost: { tokens: 60 } });
      const { ask } = await start(t, [hook], async (request, response) => {
        await request.rationHold.settle({ costs: { tokens: 5 } });
        await limiter.limit("inner", "1/min").hold(() => response.end());
      });
      assert.equal((await ask()).status, 200);
      const { status, headers } = await ask();
      assert.deepEqual([status, headers["retry-after"]], [429, "60"]);
      assert.equal(limiter.policy("model", "127.0.0.1").peekSync().used, 10);
    });

    test("a failing store is a 503", async (t) => {
      const hook = rateLimit("1/h", { store: deadStore(), onError() {} });
      assert.deepEqual(await (await start(t, [hook])).statuses(1), [503]);
    });

    /** Each writes, and returns what makes it stop once its client has hung up. */
    const HANDLERS = {
      "ends the response": (response, stops) => stops.push(() => response.end()),
      "is async and returns": async (response, stops) => {
        await once(response, "close");
        await new Promise((resolve) => stops.push(resolve));
      },
      "listens for close and falls silent": (response, stops) => {
        const timer = setInterval(() => response.write("more"), 10);
        response.on("close", () => stops.push(() => clearInterval(timer)));
      },
    };

    async function leased(t, handler) {
      const limiter = frozen({ a: { match: "/*", limits: "1 concurrent lease=1h" } });
      const used = () => limiter.policy("a", "127.0.0.1").peekSync().used;
      return { used, ...(await start(t, [rateLimit(limiter)], handler)) };
    }

    for (const [how, handler] of Object.entries(HANDLERS)) {
      test(`after a hang-up, a lease lasts until the handler ${how}`, async (t) => {
        const [responses, stops] = [[], []];
        const { port, used, statuses } = await leased(t, (request, response) => {
          responses.push(response);
          response.write("begun");
          return handler(response, stops);
        });
        const hangUp = linger({ port });
        await until(() => responses.length === 1);
        hangUp();
        await until(() => responses[0].destroyed && stops.length === 1);
        await sleep(1200); // longer than a handler that was told may be silent
        assert.deepEqual(await statuses(1), [429]);
        stops[0]();
        await until(() => used() === 0);
      });
    }

    test("a stream that is piped to a client who hangs up frees its lease", async (t) => {
      const { port, used } = await leased(t, (request, response) => {
        response.write("begun");
        new Readable({ read() {} }).pipe(response);
      });
      const hangUp = linger({ port });
      await until(() => used() === 1);
      hangUp();
      await until(() => used() === 0);
    });

    test("a client that leaves while it waits at a later limit frees its lease", async (t) => {
      const limiter = frozen({ a: { match: "/*", limits: "1 concurrent lease=1h" } });
      const used = () => limiter.policy("a", "127.0.0.1").peekSync().used;
      const policies = { b: { match: "/*", limits: "1/h bucket", wait: "1d" } };
      const slow = new Limiter("memory:", { policies });
      slow.policy("b", "127.0.0.1").takeSync();
      const { port } = await start(t, [rateLimit(limiter), rateLimit(slow)]);
      const hangUp = linger({ port });
      await until(() => used() === 1);
      hangUp();
      await until(() => used() === 0);
      assert.ok(slow.policy("b", "127.0.0.1").peekSync().retryAfter <= 3600000);
    });

    test("requests that wait behind another on a lost connection free their leases", async (t) => {
      const limiter = frozen({ a: { match: "/*", limits: "20 concurrent lease=1h" } });
      const responses = [];
      const { port } = await start(t, [rateLimit(limiter)], (_, response) => {
        if (responses.push(response) % 2 === 0) response.end();
      });
      const socket = net.connect(port, "127.0.0.1");
      socket.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(12));
      await until(() => responses.length === 12);
      socket.destroy();
      await until(() => responses[0].destroyed);
      for (const response of responses) response.end();
      await until(() => limiter.policy("a", "127.0.0.1").peekSync().used === 0);
    });
  });
}
