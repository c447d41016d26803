"use strict";
// Runs the code of docs/node.md, each section as an ES module.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");

const express = require("express");
const ration = require("ration");
const { linger, newFile, onManualClock, scratch, serve, until } = require("./support.js");

const PAGE = fs.readFileSync(`${process.env.RATION_SOURCE}/docs/node.md`, "utf8");
const blocks = (text, language) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(
    (found) => found[1],
  );
const withoutIni = PAGE.replace(/^```ini\n.*?^```/gms, "");
const sections = withoutIni.split(/^#+ /m).map((text) => [text.split("\n")[0], blocks(text, "js")]);

// `import` does not read NODE_PATH.
process.chdir(scratch());
fs.mkdirSync("node_modules");
for (const name of ["ration", "express", "express-rate-limit", "fastify"]) {
  const home = process.env.NODE_PATH.split(":").find((path) => fs.existsSync(`${path}/${name}`));
  fs.symlinkSync(`${home}/${name}`, `node_modules/${name}`);
}
fs.writeFileSync("ration.ini", blocks(PAGE, "ini")[0]);

async function refusesAfter(count, { app }, t, ...request) {
  const statuses = await (await serve(t, app)).statuses(count + 1, ...request);
  assert.deepEqual(statuses, [...Array(count).fill(200), 429]);
}

globalThis.logIn = (request, response, next) => {
  request.user = { id: request.headers.user };
  next();
};
const as = (user, more) => ({ method: "POST", headers: { user }, ...more });

async function limitsEachUser({ app }, t) {
  const { statuses } = await serve(t, app);
  assert.deepEqual(await statuses(6, "/export", as("alice")), [200, 200, 200, 200, 200, 429]);
  assert.deepEqual(await statuses(1, "/export", as("bob")), [200]);
}

// For the sections that print nothing.
const CHECKS = {
  Node: limitsEachUser,
  Fastify: limitsEachUser,
  "Any other limit": () =>
    assert.equal(new ration.Limiter().limit("mail:alice", "100/min").peekSync().used, 1),
  async "Someone else's limit"({ politeFetch }, t, { clock }) {
    const start = clock.now();
    const answers = [
      [429, { "Retry-After": "7" }],
      [429, {}],
      [200, { RateLimit: '"day";r=0;t=30' }],
      [200, {}],
    ];
    const times = [];
    const partner = express().use((request, response) => {
      const [status, headers] = answers[times.push(clock.now() - start) - 1];
      response.status(status).set(headers).send("text");
    });
    const url = `http://127.0.0.1:${(await serve(t, partner)).port}`;
    for (let i = 0; i < 2; i++) assert.equal(await (await politeFetch(url)).text(), "text");
    assert.deepEqual(times, [0, 7000, 11000, 41000]);
  },
  async Streams({ app }, t, { limiter }) {
    const streams = [];
    const model = express().use((request, response) => streams.push(response));
    globalThis.modelUrl = `http://127.0.0.1:${(await serve(t, model)).port}`;
    globalThis.countTokens = (chunk) => chunk.length;
    const { port, ask } = await serve(t, app.set("env", "test"));
    const chat = as("alice", { body: '{"prompt": "why?"}' });
    chat.headers["content-type"] = "application/json";
    const limits = limiter.limit("chat:alice", "2 concurrent, 20000 tokens/h");
    const uses = (...counts) =>
      until(() => String(limits.peekSync().each.map(({ used }) => used)) === String(counts));

    const whole = ask("/chat", chat);
    await until(() => streams.length === 1);
    const hangUp = linger({ port, path: "/chat", ...chat });
    await until(() => streams.length === 2);
    const refusal = await ask("/chat", chat);
    assert.deepEqual([refusal.status, "retry-after" in refusal.headers], [429, true]);
    streams[1].write("x".repeat(1200));
    await uses(2, 2200);
    hangUp();
    await until(() => streams[1].destroyed);
    await uses(1, 2200);
    streams[0].end("short");
    assert.equal((await whole).body, "short");
    await uses(0, 1205);

    const early = linger({ port, path: "/chat", ...chat });
    await until(() => streams.length === 3);
    early();
    await uses(0, 1205);

    const cut = ask("/chat", chat);
    await until(() => streams.length === 4);
    streams[3].write("x".repeat(19000));
    assert.equal((await cut).status, 200);
    await until(() => streams[3].destroyed);
    assert.equal((await ask("/chat", chat)).status, 429);
  },
  Middleware: (exports, t) => refusesAfter(100, exports, t),
  "With a policy file": (exports, t) => refusesAfter(5, exports, t, "/login", { method: "POST" }),
  "express-rate-limit": (exports, t) => refusesAfter(100, exports, t),
  async "Pacing calls"({ geocode }, t, { clock }) {
    const start = clock.now();
    globalThis.lookUp = (place) => `${place} at ${clock.now() - start}`;
    for (let i = 0; i < 5; i++) assert.equal(await geocode("here"), "here at 0");
    assert.equal(await geocode("there"), "there at 1000");
  },
  async "Jobs at once"({ exportPages }, t, { clock, limiter }) {
    const used = () => limiter.limit("exports", "3 concurrent lease=30s").peekSync().used;
    const running = [];
    globalThis.writePage = () => {
      clock.advance("5s");
      running.push(used());
    };
    await exportPages([1, 2, 3]);
    assert.deepEqual([...running, used()], [1, 1, 1, 0]);
  },
  async "Settling a cost"({ ask, budget }) {
    globalThis.complete = () => ({ tokens: 1800 });
    await ask("why?");
    assert.deepEqual(
      budget.peekSync().each.map((r) => r.used),
      [1, 1800],
    );
  },
};

for (const [title, code] of sections.filter(([, found]) => found.length > 0)) {
  test(title, async (t) => {
    const given = onManualClock();
    const printed = [];
    process.env.RATION_STORE = newFile();
    globalThis.limiter = given.limiter;
    globalThis.testConsole = { log: (...words) => printed.push(words.join(" ")) };
    const file = `${process.cwd()}/${title.replace(/\W/g, "-")}.mjs`;
    fs.writeFileSync(file, `const console = testConsole;\n${code.join("")}`);
    const exports = await import(file);
    const promised = [...code.join("").matchAll(/\/\/ prints (.*)/g)].map((found) => found[1]);
    assert.deepEqual(printed, promised);
    if (promised.length === 0) await CHECKS[title](exports, t, given);
  });
}

test("every public name is in the manual and the declarations", () => {
  const types = fs.readFileSync(require.resolve("ration").replace(/js$/, "d.ts"), "utf8");
  const members = [ration.Limiter, ration.Limits, ration.Config].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype).filter((name) => name !== "constructor"),
  );
  const result = new ration.Limiter("memory:").limit("k", "1/s").takeSync();
  for (const name of [...Object.keys(ration), ...members, ...Object.keys(result)]) {
    assert.match(PAGE, new RegExp(`\`[^\`\n]*\\b${name}\\b[^\`\n]*\``), name);
    assert.match(types, new RegExp(`\\b${name}( ?[(:<{]| extends)`), name);
  }
});
