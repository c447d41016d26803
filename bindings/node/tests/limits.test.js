"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { test } = require("node:test");

const { Config, Limiter, RefusedError, version } = require("ration");
const { deadStore, newFile, onManualClock, scratch, startRedis, until } = require("./support.js");

function has(result, expected) {
  const found = Object.keys(expected).map((name) => [name, result[name]]);
  assert.deepEqual(Object.fromEntries(found), expected);
}

test("the package has the library's version", () => {
  assert.equal(require("ration/package.json").version, version);
});

test("takes count until the limit, and the window then comes back", async () => {
  const { clock, limiter } = onManualClock();
  const limits = limiter.limit("alice", "3/min");
  has(limits.takeSync(2), { accepted: true, limit: 3, used: 2, remaining: 1, resetIn: 60000 });
  clock.advance(1500.5);
  has(await limits.take(2), { accepted: false, used: 2, retryAfter: 58500, moreIn: 58500 });
  has(await limits.peek(), { accepted: true, used: 2 });
  has(await limits.take({ cost: 5, force: true }), { accepted: true, used: 7, remaining: 0 });
  assert.equal(await limits.giveBack(6), true);
  has(limits.peekSync(), { used: 1 });
  clock.advance("1m");
  has(limits.takeSync({ receipt: true }), { used: 1 });
  assert.deepEqual([await limiter.clear("alice"), await limits.clear()], [true, false]);
});

test("a key is its bytes, up to 4,096 of them", async () => {
  const { limiter } = onManualClock();
  const used = (key, options) => limiter.limit(key, "9/h").takeSync(options).used;
  assert.deepEqual([used("é\0a"), used(Buffer.from("é\0a"), { wait: 0 }), used("é\0b")], [1, 2, 1]);
  assert.equal(used("é".repeat(2048)), 1);
  for (const key of ["", new Uint8Array(), `${"k".repeat(4096)}😀`, Buffer.alloc(1e6)]) {
    assert.throws(() => used(key), { code: "invalid" });
    assert.throws(() => used(key, { wait: 0 }), { code: "invalid" });
  }
});

test("counts up to 10^15 are exact", () => {
  const limits = onManualClock().limiter.limit("k", "1000000000000000 bytes/day");
  has(limits.takeSync({ costs: { bytes: 1e15 - 1 } }), { used: 1e15 - 1, remaining: 1 });
});

test("bad arguments are invalid, and count nothing", async () => {
  const { limiter } = onManualClock();
  const limits = limiter.limit("k", "5/min");
  const mistakes = [
    ...[0, -1, 1.5, NaN, "1", null, { cost: 2n }, { cots: 2 }, { wait: -1 }, { wait: "soon" }].map(
      (options) => () => limits.take(options),
    ),
    () => limits.take({ wait: 1e30 }),
    () => limits.take({ wait: Number.MAX_VALUE }),
    () => limits.take({ signal: true }),
    () => limits.take({ costs: { tokens: 1 } }),
    () => limits.take({ costs: new Map([["tokens", 1]]) }),
    () => limits.paced(async function* () {}),
    () => limiter.limit("k", "5 tokens/s").take({ costs: { tokens: 1, Tokens: 2 } }),
    () => limiter.limit("k", "5 tokens/s").hold((held) => held.settle(3), { costs: { tokens: 1 } }),
    () => limits.giveBackReceipt("nonsense"),
    () => limits.settle("nonsense", {}),
    () => limits.and(new Limiter("memory:").limit("k", "1/s")),
    () => limiter.policy("api", "k").and(limiter.policy("api", "k")).take(),
    () => limits.and(...Array(40).fill(limits)).take(),
    () => limiter.limit(7, "1/s"),
    () => limiter.limit("k"),
    () => limiter.limit("k", "1/s\0"),
    () => limiter.limit("k", "5/fortnight"),
    () => limiter.limit("k", "5 tokens/s").take(),
    () => limiter.policy("nothing", "k"),
    () => limiter.policy("api", "k", { tier: "nothing" }),
    () => limiter.clientKey("nowhere"),
    () => limiter.block("api", "k", 0),
    () => limiter.takeBatch(Array(10001).fill(limits)),
    () => new Limiter("memory:").policy("api", "k"),
    () => new Limiter("memory:", { onFailure: "shrug" }),
    () => new Limiter({ clock: () => NaN }),
    () => new Limiter({ policies: { api: {} } }),
    () => new Limiter("ftp://nowhere"),
    () => Config.load(`${scratch()}/missing.ini`),
  ];
  for (const mistake of mistakes) {
    await assert.rejects(async () => mistake(), { code: "invalid" }, String(mistake));
  }
  await assert.rejects(limits.take(6), { code: "never_fits" });
  has(limits.peekSync(), { used: 0 });
});

test("several rules and joined limits pass together or not at all", async () => {
  const { limiter } = onManualClock();
  const wide = limiter.limit("all", "10/min");
  const both = wide.and(limiter.limit("alice", "9/s", "1/h"));
  const first = await both.take({ receipt: true });
  has(first, { accepted: true, binding: 1, remaining: 0 });
  assert.deepEqual(
    first.each[1].each.map((one) => one.remaining),
    [8, 0],
  );
  for (const refusal of [both.takeSync(), both.peekSync(), await both.peek()]) {
    has(refusal, { accepted: false, binding: 1, retryAfter: 3600000 });
    has(both.headers(refusal), { "Retry-After": "3600" });
  }
  assert.throws(() => both.headers({}), { code: "invalid" });
  has(wide.peekSync(), { used: 1 });
  assert.equal(await both.giveBackReceipt(first.receipt), true);
  assert.equal(await both.giveBackReceipt(first.receipt), false);
  has(wide.peekSync(), { used: 0 });
});

test("a hold frees its lease however it ends, and settles once", async () => {
  const { clock, limiter } = onManualClock();
  const jobs = limiter.limit("jobs", "1 concurrent lease=30s");
  const model = limiter.limit("model", "100 tokens/min");
  assert.deepEqual([jobs.lease, model.lease], [30000, 0]);
  const work = async (held) => {
    await assert.rejects(jobs.hold(assert.fail), RefusedError);
    clock.advance("20s");
    assert.equal(await held.extend(), true);
    clock.advance("20s");
    has(jobs.peekSync(), { used: 1 });
    const real = { costs: { Tokens: 30 } };
    assert.deepEqual([await held.settle(real), await held.settle(real)], [true, false]);
    throw new RangeError("the work's own");
  };
  await assert.rejects(jobs.and(model).hold(work, { costs: { tokens: 80 } }), RangeError);
  has(jobs.peekSync(), { used: 0 });
  has(model.peekSync({ costs: { tokens: 0 } }), { used: 30 });
});

test("policies have tiers, shadows, penalties and blocks", async () => {
  const { limiter } = onManualClock();
  has(limiter.policy("API", "k").takeSync(), { limit: 2 });
  has(limiter.policy("api", "k", { tier: "pro" }).takeSync(), { limit: 100, used: 2 });
  has(limiter.policy("api", "k", { tier: "abuser" }).takeSync(), { accepted: false, denied: true });
  limiter.policy("trial", "k").takeSync();
  has(limiter.policy("trial", "k").takeSync(), { accepted: true, shadowRefused: true });
  const login = limiter.policy("login", "eve");
  login.takeSync(2);
  has(login.takeSync(), { blocked: true, penalized: true, retryAfter: 300000 });
  assert.equal(await limiter.block("login", "eve", "1h"), 3600000);
  const block = { policy: "login", key: Buffer.from("eve"), endsIn: 3600000 };
  assert.deepEqual([await limiter.blocks(), await limiter.blocks("api")], [[block], []]);
  assert.equal(await limiter.unblock("login", "eve"), true);
  assert.deepEqual(await limiter.countKeys(), { login: 1, api: 1, patient: 0, trial: 1 });
  assert.equal(await limiter.clearPolicy("api"), 1);
});

test("unblock without a policy lifts an address's block under each policy too", async () => {
  const { limiter } = onManualClock();
  for (const key of ["192.0.2.7", "203.0.113.0/24"]) {
    for (const policies of [["login"], [null, "login", "api"]]) {
      for (const policy of policies) await limiter.block(policy, key, "1h");
      assert.deepEqual([await limiter.unblock(null, key), await limiter.blocks()], [true, []]);
    }
    assert.equal(await limiter.unblock(null, key), false);
  }
});

test("a list of blocks has every byte of each key, and its policy if any", async () => {
  const { limiter } = onManualClock({ policies: undefined });
  const key = Buffer.from([0, 10, 255, 0]);
  await limiter.limit(key, "1/s").block("1m");
  await limiter.block(null, "203.0.113.0/24", 1.5);
  assert.deepEqual(
    (await limiter.blocks()).sort((a, b) => a.endsIn - b.endsIn),
    [
      { policy: "*", key: Buffer.from("203.0.113.0/24"), endsIn: 2 },
      { policy: "", key, endsIn: 60000 },
    ],
  );
  assert.deepEqual(await limiter.countKeys(), {});
});

test("a config is read, checked and shown, and outlives its last name", async () => {
  const file = `${scratch()}/ration.ini`;
  fs.writeFileSync(
    file,
    "[store]\nurl = memory:\n[policy a]\nlimits = 2/s\nmatch = /a\nkey = header:K",
  );
  const limiter = Limiter.fromPolicyFile(file);
  has(limiter.config, { policies: ["a"], isStale: false });
  assert.equal(limiter.name, "memory:");
  assert.deepEqual(Config.parse(String(limiter.config)).check(), limiter.config.check());
  fs.appendFileSync(file, "\n");
  assert.equal(limiter.config.isStale, true);

  const request = { target: "/a", peer: "192.0.2.7", headers: { k: ["1", "2"] } };
  const matched = Limiter.fromPolicyFile(file).match(request);
  globalThis.gc();
  await new Promise(setImmediate);
  assert.deepEqual(
    matched.takeSync().each.map((one) => one.used),
    [1, 1],
  );
  const none = limiter.match({ ...request, target: "/b" });
  assert.deepEqual([none.peekSync().accepted, none.headers(await none.take())], [true, {}]);
});

test("only a trusted proxy names the client", () => {
  const limiter = new Limiter("memory:");
  assert.equal(limiter.clientKey("::1", { forwardedFor: "2001:db8::1" }), "2001:db8::/64");
  assert.equal(limiter.clientKey("::ffff:192.0.2.7", { forwardedFor: "192.0.2.8" }), "192.0.2.7");
});

test("a batch tries every take", async () => {
  const limits = onManualClock().limiter;
  const one = limits.limit("k", "3/min");
  const results = await limits.takeBatch([one, [one, 9], [one, 2], one], { returnErrors: true });
  assert.deepEqual(
    results.map((r) => r.code ?? r.accepted),
    [true, "never_fits", true, false],
  );
  await assert.rejects(limits.takeBatch([[one, 9]]), { code: "never_fits" });
  assert.deepEqual(await limits.takeBatch([]), []);
});

test("a file is measured, enlarged, purged and verified", async () => {
  assert.throws(() => new Limiter(newFile(), { create: false }), { code: "unavailable" });
  const { clock, limiter } = onManualClock({ store: newFile() });
  limiter.limit("k", "1/s").takeSync();
  await limiter.resize({ keys: 50000 });
  const stats = await limiter.stats();
  assert.ok(stats.capacity >= 50000 && stats.liveKeys === 1, JSON.stringify(stats));
  clock.advance("1h");
  assert.equal(await limiter.purge(), 1);
  await limiter.verify();
});

test("a failing store is an error with its status, unless onFailure answers", async () => {
  const limits = new Limiter(deadStore()).limit("k", "1/s");
  await assert.rejects(limits.take(), { code: "unavailable", message: /nobody\.sock/ });
  await assert.rejects(limits.giveBack(), { code: "unavailable" });
  assert.throws(() => limits.takeSync(), { code: "unavailable" });
  const lenient = new Limiter(deadStore(), { onFailure: "accept" }).limit("k", "1/s");
  for (const result of [await lenient.take(), lenient.takeSync()]) {
    has(result, { accepted: true, degraded: true });
    assert.match(`${result.error.code} ${result.error.message}`, /^unavailable .*nobody\.sock/);
  }
});

test("exactly the limit passes on Redis", async (t) => {
  const limits = new Limiter((await startRedis(t)).url).limit("k", "100/h");
  const results = await Promise.all(Array.from({ length: 300 }, () => limits.take()));
  assert.equal(results.filter((result) => result.accepted).length, 100);
  has(await limits.peek(), { used: 100 });
});

// Node exports an OpenSSL of its own, which takes the place of the one that the addon links.
test("TLS reaches Redis, and checks its certificate", async (t) => {
  const pem = `${scratch()}/redis.pem`;
  const request =
    "req -x509 -newkey ed25519 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", pem, "-out", pem], { stdio: "pipe" });
  const tls = ["--tls-cert-file", pem, "--tls-key-file", pem, "--tls-auth-clients", "no"];
  const { cli } = await startRedis(t, "--bind", "127.0.0.1", ...tls);
  let port = 20000 + (process.pid % 10000);
  await until(() => cli("config", "set", "tls-port", String(++port)) === "OK\n"); // if it is free

  const url = `rediss://127.0.0.1:${port}?timeout=60s`;
  has(await new Limiter(`${url}&tls_ca=${pem}`).limit("k", "5/h").take(), { used: 1 });
  await assert.rejects(new Limiter(url).limit("k", "5/h").take(), /certificate/);
});

test("limits on one key can be joined, and namespaces count apart", async () => {
  const store = newFile();
  const [shop, blog] = ["shop", "blog"].map((namespace) => new Limiter({ store, namespace }));
  const both = shop.limit("k", "9/min").and(shop.limit("k", "1/h"));
  assert.deepEqual([both.takeSync().accepted, both.takeSync().accepted], [true, false]);
  has(shop.limit("k", "9/min").peekSync(), { used: 1 });
  has(blog.limit("k", "9/min").peekSync(), { used: 0 });
});

test("charges use up the estimate first, and the end refunds the rest", async () => {
  const limits = onManualClock().limiter.limit("k", "100 tokens/h");
  const tokens = (count) => ({ costs: { tokens: count } });
  const late = await limits.hold((held) => {
    for (const count of [10, 20]) held.charge(tokens(count)); // The end waits for them.
    return held;
  }, tokens(50));
  has(limits.peekSync(), { used: 30 });
  assert.equal(await late.giveBack(), false);
  has(await late.charge(tokens(5)), { used: 35 });
  await limits.hold(async ({ charge }) => {
    has(await charge(tokens(60)), { accepted: true, used: 95 });
    has(await charge(tokens(10)), { accepted: false, used: 105 });
  }, tokens(20));
});

test("leaving a hold drops its receipt", async () => {
  const limiter = new Limiter("memory:");
  const limits = limiter.limit("k", "1000000000 microusd/month calendar");
  const room = async (holds) => {
    for (let i = 0; i < holds; i++) await limits.hold(() => {}, { costs: { microusd: 1 } });
    return (await limiter.stats()).logSpaceUsed;
  };
  assert.equal(await room(10), await room(2000));
});

test("a hold says when its lease was lost", async () => {
  const { clock, limiter } = onManualClock();
  const warned = once(process, "warning");
  await limiter.limit("k", "1 concurrent lease=1s").hold(async (held) => {
    assert.equal(held.lost, false);
    clock.advance("2s");
    assert.deepEqual([await held.extend(), held.lost], [false, true]);
  });
  assert.equal((await warned)[0].code, "lease_lost");
});

test("a block and someone else's response pause all that share the limits", async () => {
  const options = { store: newFile(), clock: () => 1_700_000_000_000 };
  const [mine, other] = [1, 2].map(() => new Limiter(options).limit("api", "9/s"));
  const responses = [
    [200, {}, 0],
    [429, new Headers({ "Retry-After": "7" }), 7000],
    [503, { "retry-after": new Date(options.clock() + 9000).toUTCString() }, 9000],
    [200, { "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 30 }, 30000],
  ];
  for (const [status, headers, pause] of responses) {
    assert.equal(await mine.observe(status, headers), pause);
    has(other.takeSync(), { accepted: pause === 0, retryAfter: pause });
    assert.equal(await mine.unblock(), pause > 0);
  }
  assert.equal(await mine.block("1m"), 60000);
  has(await other.take(), { blocked: true, retryAfter: 60000 });
});

test("an override gives a key its tier, and its header fields", async () => {
  const { limiter } = onManualClock();
  const limits = limiter.policy("api", "k");
  await limiter.overrideTier("api", "k", "pro", "1h");
  has(limits.headers(limits.takeSync()), { "RateLimit-Policy": '"api";q=100;w=1' });
  const override = { policy: "api", key: Buffer.from("k"), endsIn: 3600000, tier: "pro" };
  assert.deepEqual(await limiter.overrides(), [override]);
  assert.equal(await limiter.endOverride("api", "k"), true);
  has(limits.takeSync(), { limit: 2 });
});

test("a result has the same header fields with and without a group", () => {
  const fields = (options) => {
    const limits = onManualClock().limiter.limit("k", "2/100ms, 5/h");
    return [1, 2, 3].map(() => limits.headers(limits.takeSync(options)));
  };
  assert.deepEqual(fields(), fields({ wait: 0 }));
  has(fields()[2], { "Retry-After": "1" });
});

test("a match that counts responses is told their status", async () => {
  const policies = { probes: { match: "/*", limits: "1/h", count: "404" } };
  const limits = new Limiter("memory:", { policies }).match({ target: "/", peer: "192.0.2.7" });
  await assert.rejects(limits.take(), /finish\(\)/);
  for (const status of [200, 200, 404]) await limits.hold((held) => held.finish(status));
  await assert.rejects(limits.hold(assert.fail), RefusedError);
});
