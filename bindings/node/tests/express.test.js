"use strict";

const assert = require("node:assert/strict");
const { once } = require("node:events");
const { test } = require("node:test");

const { rateLimit: theirs } = require("express-rate-limit");
const { Config, Limiter } = require("ration");
const { rateLimit } = require("ration/express");
const { RationStore } = require("ration/express-rate-limit");
const { deadStore, linger, newFile, scratch, send, serve, until } = require("./support.js");

const express = require("express");

const from = (address) => ({ headers: { "X-Forwarded-For": address } });
const frozen = (policies) => new Limiter({ policies, clock: () => 0 });

for (const name of ["express", "express4"]) {
  test(`${name}: policies match the whole path, and a refusal is the server's 429`, async (t) => {
    const limiter = frozen({ login: { limits: "2/min", match: "POST /api/login" } });
    const app = require(name)().use("/api", rateLimit(limiter));
    app.post("/api/login", (request, response) => response.json(request.ration.used));
    const { ask, statuses } = await serve(t, app);
    const post = { method: "POST" };
    const first = await ask("/api/login", post);
    assert.deepEqual([first.body, first.headers.ratelimit], ["1", '"login";r=1;t=60']);
    assert.deepEqual(await statuses(2, "/API/Login/?x", post), [200, 429]);
    const { status, body, headers } = await ask("http://example.test/api/login", post);
    assert.deepEqual(
      [status, body, headers["retry-after"], headers["ratelimit-policy"]],
      [429, "Too many requests\n", "60", '"login";q=2;w=60'],
    );
    const other = await ask("/api/login");
    assert.deepEqual([other.status, other.headers.ratelimit], [200, undefined]);
  });

  test(`${name}: one rule counts apart in each place, however a path is spelt`, async (t) => {
    const framework = require(name);
    const store = newFile();
    const one = (more) => rateLimit("1/h", { store, ...more });
    const shared = one();
    const wrapped = one();
    const app = framework()
      .get("/search", one())
      .post("/search", one())
      .use("/users/:id", one())
      .use("/v1", framework.Router().get("/search", one()))
      .use("/sub", framework().get("/search", one()))
      .use("/twins", one(), one())
      .use("/wrapped", (...given) => wrapped(...given))
      .use("/inline", (...given) => one()(...given))
      .use(["/a", "/a/twice"], shared)
      .get(["/a/twice", "/b"], shared)
      .use("/c", one({ policy: "joined" }))
      .use("/d", one({ policy: "joined" }));
    const { ask } = await serve(t, app);
    const pairs = [
      ["/search", "/Search/"],
      ["/users/1", "/USERS/2/x"],
      ["/v1/search", "/V1/search"],
      ["/sub/search", "/SUB/search"],
      ["/twins", "/twins"],
      ["/wrapped", "/wrapped"],
      ["/inline", "/inline"],
      ["/a/twice", "/b"],
      ["/c", "/d"],
    ];
    for (const [first, second] of pairs) {
      assert.deepEqual([(await ask(first)).status, (await ask(second)).status], [200, 429], first);
    }
    assert.equal((await ask("/search", { method: "HEAD" })).status, 429);
    assert.equal((await ask("/search", { method: "POST" })).status, 200);
    const neighbour = await serve(t, framework().get("/search", one()));
    assert.deepEqual(await neighbour.statuses(2, "/search"), [200, 429]);
  });
}

test("only a trusted proxy names the client", async (t) => {
  for (const [trustedProxies, second] of [
    [undefined, 200],
    [["10.0.0.0/8"], 429],
    [[], 429],
  ]) {
    const app = express().use(rateLimit("1/h", { store: "memory:", trustedProxies }));
    const { ask, statuses } = await serve(t, app);
    assert.deepEqual(await statuses(2, "/", from("192.0.2.1")), [200, 429]);
    assert.equal((await ask("*", { method: "OPTIONS", ...from("192.0.2.2") })).status, second);
  }
});

test("a proxy on a Unix socket is trusted as loopback is", async (t) => {
  const socketPath = `${scratch()}/http.sock`;
  const app = express().use(rateLimit("1/h", { store: "memory:" }), (_, response) =>
    response.end(),
  );
  const server = app.listen(socketPath);
  t.after(() => server.close());
  await once(server, "listening");
  const status = async (address) => (await send({ socketPath, ...from(address) })).status;
  assert.deepEqual(
    [await status("::2"), await status("::2"), await status("1::")],
    [200, 429, 200],
  );
});

test("middlewares with different rules count apart", async (t) => {
  const store = newFile();
  const rules = ["1/h", "2/h", "1/year calendar tz=+05:00", "1/year calendar tz=-05:00"];
  const app = express();
  rules.forEach((rule, index) => app.use(`/${index}`, rateLimit(rule, { store })));
  const { statuses } = await serve(t, app);
  for (const [index, second] of [429, 200, 429, 429].entries()) {
    assert.deepEqual(await statuses(2, `/${index}`), [200, second]);
  }
});

test("the style of the header fields is the config's", async (t) => {
  const policies = new Config({ a: { limits: "5/h" } }, { server: { headers: "x-ratelimit" } });
  const { ask } = await serve(t, express().use(rateLimit(frozen(policies), { policy: "a" })));
  assert.equal((await ask()).headers["x-ratelimit-remaining"], "4");
});

test("a failing store is a 503 that does not name it", async (t) => {
  const errors = [];
  const options = { store: deadStore(), onError: (error) => errors.push(error.message) };
  const { status, body } = await (await serve(t, express().use(rateLimit("1/h", options)))).ask();
  assert.deepEqual([status, JSON.parse(body).cause], [503, "unavailable"]);
  assert.doesNotMatch(body, /nobody/);
  assert.match(errors.join(), /nobody\.sock/);
});

test("a middleware that would limit nothing is refused", () => {
  const limiter = frozen({ a: { limits: "1/s" } });
  const mistakes = [[limiter], [limiter, { policy: "b" }], [limiter, { store: "memory:" }], [5]];
  mistakes.push(["9 tokens/s"], ["1/s", { key: "id" }], ["1/s", { tier: () => "pro" }]);
  for (const mistake of mistakes) assert.throws(() => rateLimit(...mistake), { code: "invalid" });
});

test("a client that hangs up gives its turn back", async (t) => {
  const limiter = frozen({ a: { limits: "1/h bucket", wait: "1d" } });
  const used = () => limiter.policy("a", "127.0.0.1").peekSync().used;
  const { port, ask } = await serve(t, express().use(rateLimit(limiter, { policy: "a" })));
  await ask();
  const hangUp = linger({ port });
  await until(() => used() === 2);
  hangUp();
  await until(() => used() === 1);
});

test("express-rate-limit refuses past its limit, and can read, refund and reset", async (t) => {
  const store = new RationStore({ store: newFile() });
  const options = { windowMs: 3600000, keyGenerator: () => "", skipFailedRequests: true };
  const middleware = theirs({ ...options, limit: () => 2, store });
  const { statuses } = await serve(t, express().use(middleware));
  for (const reset of [() => middleware.resetKey(""), () => store.resetAll()]) {
    assert.deepEqual(await statuses(4), [200, 200, 429, 429]);
    await until(async () => (await middleware.getKey("")).totalHits === 2);
    await reset();
    assert.equal(await store.get(""), undefined);
  }
  assert.equal((await store.increment("k".repeat(9000))).totalHits, 1);
  await store.shutdown();
});

test("express-rate-limit's limiters count apart, and follow onFailure", async (t) => {
  const file = newFile();
  const limit = (count, options, windowMs = 3600000) =>
    theirs({ windowMs, limit: count, store: new RationStore(options) });
  const app = express()
    .use("/one", limit(1, { store: file }))
    .use("/twin", limit(1, { store: file }))
    .use("/joined", limit(1, { store: file, prefix: "both" }))
    .use("/too", limit(1, { store: file, prefix: "both" }))
    .use("/fraction", limit(1, { store: file }, 1e7 / 3))
    .use("/two", limit(2, { store: file }))
    .use("/accept", limit(1, { store: deadStore(), onFailure: "accept" }))
    .use("/refuse", limit(1, { store: deadStore(), onFailure: "refuse" }));
  const { statuses } = await serve(t, app);
  for (const path of ["/one", "/twin", "/joined", "/fraction"]) {
    assert.deepEqual(await statuses(2, path), [200, 429], path);
  }
  assert.deepEqual(await statuses(1, "/too"), [429]);
  assert.deepEqual(await statuses(3, "/two"), [200, 200, 429]);
  assert.deepEqual(await statuses(2, "/accept"), [200, 200]);
  assert.deepEqual(await statuses(1, "/refuse"), [429]);
});
