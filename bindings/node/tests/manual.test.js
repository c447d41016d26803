"use strict";
// Runs the code of docs/node.md, each section as an ES module.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");

const ration = require("ration");
const { newFile, onManualClock, scratch, serve } = require("./support.js");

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
for (const name of ["ration", "express", "express-rate-limit"]) {
  const home = process.env.NODE_PATH.split(":").find((path) => fs.existsSync(`${path}/${name}`));
  fs.symlinkSync(`${home}/${name}`, `node_modules/${name}`);
}
fs.writeFileSync("ration.ini", blocks(PAGE, "ini")[0]);

async function refusesAfter(count, { app }, t, ...request) {
  const statuses = await (await serve(t, app)).statuses(count + 1, ...request);
  assert.deepEqual(statuses, [...Array(count).fill(200), 429]);
}

// For the sections that print nothing.
const CHECKS = {
  Node: () => assert.equal(new ration.Limiter().limit("alice", "100/min").peekSync().used, 1),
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
      clock.advance("20s");
      running.push(used());
    };
    await exportPages([1, 2, 3]);
    assert.deepEqual([...running, used()], [1, 1, 1, 0]);
  },
  async "Settling a cost"({ ask, budget }) {
    globalThis.complete = () => ({ tokens: 1800 });
    await ask("why?");
    assert.deepEqual(
      budget.peekSync({ costs: { tokens: 0 } }).each.map((r) => r.used),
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
    const file = `${process.cwd()}/${title.replaceAll(" ", "-")}.mjs`;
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
