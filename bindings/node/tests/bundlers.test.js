"use strict";
// Each bundler, with the line that docs/node.md gives it.

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const { dirname } = require("node:path");
const { after, test } = require("node:test");

const { send, until } = require("./support.js");

const PAGE = fs.readFileSync(`${process.env.RATION_SOURCE}/docs/node.md`, "utf8");
const lineFor = (bundler) => PAGE.match(new RegExp(`^\\| ${bundler}.*?\\| \`(.*)\` \\|$`, "m"))[1];

// Beside the bundlers' own node_modules, since Next follows no link out of its root.
const [built, modules] = process.env.NODE_PATH.split(":");
const home = fs.mkdtempSync(`${modules}/../app-`);
after(() => fs.rmSync(home, { recursive: true }));
fs.cpSync(`${built}/ration`, `${home}/node_modules/ration`, { recursive: true });
fs.writeFileSync(`${home}/package.json`, "{}");

const options = { cwd: home, env: { ...process.env, NODE_PATH: "", NEXT_TELEMETRY_DISABLED: "1" } };
const run = (command, ...words) => String(execFileSync(command, words, options));

function write(name, text) {
  fs.mkdirSync(dirname(`${home}/${name}`), { recursive: true });
  fs.writeFileSync(`${home}/${name}`, text);
}

const program = (key) => `import { Limiter } from "ration";
  import { rateLimit } from "ration/express";
  rateLimit("1/h");
  const take = () => new Limiter().limit("${key}", "9/h").takeSync().used;`;

test("esbuild", () => {
  write("one.mjs", `${program("esbuild")} console.log(String(take()));`);
  const words = ["one.mjs", "--bundle", "--platform=node", "--outfile=out/one.js"];
  run(`${modules}/.bin/esbuild`, ...words, "--log-level=error", lineFor("esbuild"));
  assert.equal(run("node", "out/one.js") + run("node", "out/one.js"), "1\n2\n");
});

test("webpack", () => {
  write("two.mjs", `${program("webpack")} console.log(String(take()));`);
  const config = `{ mode: "production", target: "node", entry: "./two.mjs", ${lineFor("webpack")} }`;
  const check = "(error, stats) => assert(!error && !stats.hasErrors(), error ?? String(stats))";
  run("node", "--eval", `require("webpack")(${config}, ${check})`);
  assert.equal(run("node", "dist/main.js") + run("node", "dist/main.js"), "1\n2\n");
});

test("Next", async (t) => {
  write("next.config.js", `module.exports = { ${lineFor("Next")} };`);
  write("app/route.js", `${program("next")} export const POST = () => Response.json(take());`);
  run(`${modules}/.bin/next`, "build");
  const server = spawn(`${modules}/.bin/next`, ["start", "-H", "127.0.0.1", "-p", "0"], options);
  t.after(() => server.kill("SIGKILL"));
  let printed = "";
  server.stdout.on("data", (chunk) => (printed += chunk));
  await until(() => /127\.0\.0\.1:\d+.*Ready/s.test(printed));
  const request = { port: printed.match(/127\.0\.0\.1:(\d+)/)[1], method: "POST" };
  assert.deepEqual([(await send(request)).body, (await send(request)).body], ["1", "2"]);
});
