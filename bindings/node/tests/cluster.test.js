"use strict";

const assert = require("node:assert/strict");
const cluster = require("node:cluster");
const { once } = require("node:events");
const fs = require("node:fs");
const { test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");

const { linger, newFile, scratch, send, startRedis, until } = require("./support.js");

/** Starts the workers of the package `name`, in a new directory. */
async function deploy(name, count, environment) {
  const home = scratch();
  fs.writeFileSync(`${home}/package.json`, JSON.stringify({ name }));
  fs.copyFileSync(`${__dirname}/cluster_worker.js`, `${home}/app.js`);
  cluster.setupPrimary({ exec: `${home}/app.js` });
  const workers = Array.from({ length: count }, () => cluster.fork(environment));
  const [[{ port }]] = await Promise.all(workers.map((worker) => once(worker, "listening")));
  const ask = (path, headers) => send({ port, path: `/api${path}`, headers });
  const passed = async (...request) => {
    const responses = await Promise.all(Array.from({ length: 12 }, () => ask(...request)));
    assert.deepEqual(
      responses.filter(({ status }) => status !== 200 && status !== 429),
      [],
    );
    return responses.filter(({ status }) => status === 200);
  };
  return { workers, port, ask, passed };
}

async function stopAll() {
  const workers = Object.values(cluster.workers);
  await Promise.all(workers.map((worker) => worker.process.kill() && once(worker, "exit")));
  await until(() => Object.keys(cluster.workers).length === 0);
}

for (const [FRAMEWORK, kind] of [
  ["express", "a file"],
  ["fastify", "Redis"],
]) {
  test(`${FRAMEWORK}'s workers share each limit on ${kind}, across a deploy`, async (t) => {
    t.after(stopAll);
    const RATION_STORE = kind === "Redis" ? (await startRedis(t)).url : newFile();
    const environment = { FRAMEWORK, RATION_STORE };
    const alice = { user: "alice" };
    const paths = ["/search", "/export"];
    if (FRAMEWORK === "express") paths.push("/theirs", "/theirs-too");

    const { workers, port, ask, passed } = await deploy("shop", 3, environment);
    const served = new Set();
    for (const request of [...paths.map((path) => [path, alice]), ["/search"], ["/login"]]) {
      const responses = await passed(...request);
      assert.equal(responses.length, 5, request[0]);
      for (const { headers } of responses) served.add(headers.worker);
    }
    assert.ok(served.size > 1);
    assert.equal((await ask("/search", { ...alice, "X-Forwarded-For": "192.0.2.9" })).status, 429);

    assert.equal((await passed("/plan", { ...alice, tier: "pro", cost: 3 })).length, 3);
    assert.equal((await passed("/plan", { ...alice, free: "" })).length, 12);
    const { status, body, headers } = await ask("/plan", alice);
    assert.deepEqual([status, body, headers["access-control-allow-origin"]], [429, "no", "*"]);

    const stacked = await passed("/stacked");
    assert.deepEqual(
      stacked.map((response) => response.headers.ratelimit.split(";t=")[0]).sort(),
      [0, 1, 2, 3, 4].map((left) => `"tight";r=${left}`),
    );

    assert.equal((await passed("/upstream")).length, 12);
    await ask("/upstream", { pause: 3600 });
    assert.equal((await passed("/upstream")).length, 0);

    const begun = Promise.race(workers.map((worker) => once(worker, "message")));
    const hangUp = linger({ port, path: "/api/job", headers: { slow: "yes" } });
    await begun;
    hangUp();
    await sleep(1500); // longer than the lease
    assert.equal((await passed("/job")).length, 0);
    for (const worker of workers) worker.send("go on");
    await until(async () => (await ask("/job")).status === 200);

    for (const [name, expected] of [
      ["shop", 0],
      ["blog", 5],
    ]) {
      await stopAll();
      const next = await deploy(name, 1, { ...environment, DEPLOY: "2" });
      for (const path of paths) {
        assert.equal((await next.passed(path, alice)).length, expected, `${name} ${path}`);
      }
    }
  });
}
