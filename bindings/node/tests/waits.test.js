"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs/promises");
const { test } = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");
const { Worker } = require("node:worker_threads");

const { Limiter } = require("ration");
const { newFile, onManualClock, startRedis, until } = require("./support.js");

const CLOSED = { code: "unavailable", message: /closed/ };

function inWorker(code, workerData) {
  const start = `const { parentPort, workerData } = require("node:worker_threads");
    const limiter = new (require("ration").Limiter)(workerData);`;
  return new Worker(start + code, { eval: true, workerData, execArgv: [] });
}

test("a take waits for its turn, if that is near enough", async () => {
  const { limiter } = onManualClock();
  const limits = limiter.policy("patient", "k");
  assert.deepEqual([limits.takeSync().waited, limits.takeSync().waited], [0, 1000]);
  assert.equal((await limits.take()).waited, 1000);
  assert.equal((await limits.take({ wait: 999 })).accepted, false);
  assert.equal((await limits.book()).delay, 1000);
});

test("a real wait never ends early", async () => {
  const limits = new Limiter("memory:").limit("k", "1/20ms sliding");
  for (const take of [limits.take, limits.takeSync]) {
    await limits.clear();
    const start = performance.now();
    for (let i = 0; i < 4; i++) assert.ok((await take.call(limits, { wait: "1m" })).accepted);
    assert.ok(performance.now() - start >= 60);
  }
});

test("a thousand waiters hold no thread, and give their turns back when aborted", async () => {
  const limits = new Limiter({ clock: () => 0 }).limit("k", "1/d bucket");
  limits.takeSync();
  const leaving = Array.from({ length: 1000 }, () => new AbortController());
  const waits = leaving.map(({ signal }) => limits.take({ wait: Infinity, signal }).catch(String));
  await fs.stat("."); // It needs a thread of the pool.
  assert.equal(limits.peekSync().used, 1001);
  for (const controller of leaving) controller.abort("gone");
  assert.deepEqual(new Set(await Promise.all(waits)), new Set(["gone"]));
  assert.equal(limits.peekSync().used, 1);
});

test("a signal that has been aborted takes nothing", async () => {
  const limits = new Limiter("memory:").limit("k", "1/h");
  await assert.rejects(limits.take({ signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.equal(limits.peekSync().used, 0);
});

test("a sleep that throws gives the turn back", async () => {
  const limits = onManualClock({ sleep: () => assert.fail("woken") }).limiter.policy(
    "patient",
    "k",
  );
  limits.takeSync();
  assert.throws(() => limits.takeSync(), /woken/);
  await assert.rejects(limits.take(), /woken/);
  assert.equal(limits.peekSync().retryAfter, 1000);
});

test("closing ends the waits, and gives their turns back", async () => {
  const options = { store: newFile(), clock: () => 0 };
  const limiter = new Limiter(options);
  const limits = limiter.limit("k", "1/h sliding");
  limits.takeSync();
  const waits = [assert.rejects(limits.take({ wait: "1d" }), CLOSED)];
  await new Promise(setImmediate);
  waits.push(assert.rejects(limits.take({ wait: "1d" }), CLOSED));
  await Promise.all([limiter.close(), limiter.close(), ...waits]);
  assert.throws(() => limits.takeSync(), CLOSED);
  await assert.rejects(limiter.stats(), CLOSED);
  assert.equal(new Limiter(options).limit("k", "1/h sliding").peekSync().retryAfter, 3600000);
});

test("a stalled Redis blocks neither loop nor pool, and closing waits for its answers", async (t) => {
  const { server, url } = await startRedis(t);
  const limiter = new Limiter(url);
  server.kill("SIGSTOP");
  const takes = Array.from({ length: 20 }, () => limiter.limit("k", "15/h").take());
  const closed = limiter.close();
  globalThis.gc();
  await fs.stat("."); // It needs a thread of the pool.
  const tick = new Promise((resolve) => setTimeout(resolve, 20, "tick"));
  assert.equal(await Promise.race([tick, closed, ...takes]), "tick");
  server.kill("SIGCONT");
  await closed;
  assert.equal((await Promise.all(takes)).filter((result) => result.accepted).length, 15);
});

test("worker threads share one exact count", async () => {
  const store = newFile();
  const code = `(async () => {
      let passed = 0;
      while ((await limiter.limit("k", "30000/h").take()).accepted) passed++;
      parentPort.postMessage(passed);
    })();`;
  const counts = await Promise.all([1, 2, 3].map(() => once(inWorker(code, store), "message")));
  assert.equal(
    counts.flat().reduce((sum, count) => sum + count),
    30000,
  );
});

test("a worker thread can be terminated with calls in flight", async (t) => {
  const { server, url } = await startRedis(t);
  server.kill("SIGSTOP");
  const code = `for (let i = 0; i < 20; i++) limiter.limit("k", "50/h").take();
    parentPort.postMessage("asked");`;
  const worker = inWorker(code, url);
  await once(worker, "message");
  const ended = worker.terminate();
  setTimeout(() => server.kill("SIGCONT"), 50);
  await ended;
  assert.equal((await new Limiter(url).limit("k", "50/h").take()).used, 21);
});

test("a worker thread can be terminated in a blocking wait, or with a lease held", async () => {
  const code = `limiter.limit("job", "1 concurrent lease=40ms").hold(() => {
      const limits = limiter.limit("k", "1/d");
      limits.takeSync();
      limits.take({ wait: "2d" });
      parentPort.postMessage("waiting");
      limits.takeSync({ wait: "3d" });
    });`;
  const worker = inWorker(code, newFile());
  await once(worker, "message");
  assert.equal(await worker.terminate(), 1);
});

test("paced jobs that outlast their lease never run over the limit", async () => {
  let [running, most] = [0, 0];
  const order = [];
  const job = new Limiter(newFile()).limit("k", "2 concurrent lease=1s").paced(async (number) => {
    order.push(number);
    most = Math.max(most, ++running);
    await sleep(number < 2 ? 1600 : 1);
    running--;
  });
  await Promise.all([0, 1, 2, 3, 4, 5].map(job));
  assert.deepEqual([most, order], [2, [0, 1, 2, 3, 4, 5]]);
});

test("waiters in the queue book next to nothing, and leave when told to", async () => {
  const limiter = new Limiter(newFile());
  const limits = limiter.limit("k", "1/h sliding");
  limits.takeSync();
  const leaving = Array.from({ length: 500 }, () => new AbortController());
  const waits = leaving.map(({ signal }) => limits.take({ wait: Infinity, signal }).catch(String));
  const last = assert.rejects(limits.take({ wait: Infinity }), CLOSED);
  assert.ok(limits.peekSync().used <= 2);
  for (const controller of leaving) controller.abort("gone");
  assert.deepEqual(new Set(await Promise.all(waits)), new Set(["gone"]));
  await Promise.all([limiter.close(), last]);
  const again = new Limiter(limiter.name).limit("k", "1/h sliding");
  assert.ok(again.peekSync().retryAfter <= 3600000);
});

test("a wait keeps the process alive, and an open limiter does not", () => {
  const code = `const limits = new (require("ration").Limiter)("memory:").limit("k", "1/50ms");
    limits.takeSync();
    limits.take({ wait: "1m" }).then(({ accepted }) => console.log(String(accepted)));`;
  assert.equal(String(execFileSync(process.execPath, ["--eval", code])), "true\n");
});

test("a limiter that is dropped unclosed gives up its threads and descriptors", async () => {
  const open = async () => (await fs.readdir("/proc/self/fd")).length;
  const before = await open();
  for (let i = 0; i < 50; i++) await new Limiter(newFile()).limit("k", "1/h").peek();
  await until(async () => {
    globalThis.gc();
    return (await open()) < before + 10;
  });
});
