"use strict";

const assert = require("node:assert/strict");
const cluster = require("node:cluster");
const { once } = require("node:events");
const { test } = require("node:test");

const { newFile, send } = require("./support.js");

test("exactly the limit passes across the workers of a cluster", async (t) => {
  cluster.setupPrimary({ exec: `${__dirname}/cluster_worker.js` });
  const environment = { RATION_STORE: newFile() };
  const workers = [1, 2, 3].map(() => cluster.fork(environment));
  t.after(() => workers.forEach((worker) => worker.process.kill()));
  const [[{ port }]] = await Promise.all(workers.map((worker) => once(worker, "listening")));

  for (const path of ["/ours", "/theirs"]) {
    const responses = await Promise.all(Array.from({ length: 120 }, () => send({ port, path })));
    const count = (status) => responses.filter((response) => response.status === status).length;
    assert.deepEqual([count(200), count(429)], [50, 70], path);
    assert.equal(new Set(responses.map(({ headers }) => headers.worker)).size, 3);
  }
});
