"use strict";
// What the tests share.

const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const os = require("node:os");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");

const { Limiter, ManualClock } = require("ration");

const POLICIES = {
  login: { limits: "2/min", penalty: ["5m", "1h"] },
  api: { limits: ["2/s", "3/h"], "tier.pro": "100/s", "tier.abuser": "deny" },
  patient: { limits: "1/s sliding", wait: "5s" },
  trial: { limits: "1/min", shadow: true },
};

const root = fs.mkdtempSync(path.join(os.tmpdir(), "ration-node-"));
process.on("exit", () => fs.rmSync(root, { recursive: true }));

const scratch = () => fs.mkdtempSync(path.join(root, "t"));
const newFile = () => `file:${scratch()}/store?keys=1000&timeout=30s`;
const deadStore = () => `redis+unix://${scratch()}/nobody.sock`;

function onManualClock(options) {
  const clock = new ManualClock(1_700_000_000_000);
  const all = { policies: POLICIES, clock: clock.now, sleep: clock.advance, ...options };
  return { clock, limiter: new Limiter(all) };
}

async function until(condition) {
  for (const end = Date.now() + 60_000; !(await condition()); await sleep(5)) {
    if (Date.now() > end) throw new Error(`never came true: ${condition}`);
  }
}

async function startRedis(t, ...more) {
  const directory = scratch();
  const socket = `${directory}/redis.sock`;
  const words = ["--port", "0", "--unixsocket", socket, "--save", "", "--dir", directory];
  const server = spawn("redis-server", [...words, "--logfile", "log", ...more]);
  t.after(() => server.kill("SIGKILL"));
  const cli = (...command) => String(spawnSync("redis-cli", ["-s", socket, ...command]).stdout);
  await until(() => {
    if (server.exitCode !== null) throw new Error(fs.readFileSync(`${directory}/log`, "utf8"));
    return cli("ping") === "PONG\n";
  });
  return { server, cli, url: `redis+unix://${socket}?timeout=60s` };
}

/** Sends a request whose client hangs up when the returned function is called. */
function linger({ body, ...options }) {
  const request = http.request({ host: "127.0.0.1", agent: false, ...options }).end(body);
  request.on("error", () => {}).on("response", (response) => response.on("error", () => {}));
  return () => request.destroy();
}

/** Sends one request on a connection of its own. */
async function send({ body: sent, ...options }) {
  const request = http.request({ host: "127.0.0.1", agent: false, ...options }).end(sent);
  const [response] = await once(request, "response");
  let body = "";
  for await (const chunk of response) body += chunk;
  return { status: response.statusCode, headers: response.headers, body };
}

/** Serves `app`. One of Express answers what it has no route for with "ok". */
async function serve(t, app) {
  const { server = http.createServer(app.use((request, response) => response.send("ok"))) } = app;
  await app.ready?.();
  server.listen(0, "127.0.0.1");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, "listening");
  const { port } = server.address();
  const ask = (target = "/", options = {}) => send({ port, path: target, ...options });
  const statuses = async (count, ...rest) => {
    const all = [];
    while (all.length < count) all.push((await ask(...rest)).status);
    return all;
  };
  return { port, ask, statuses };
}

module.exports = {
  deadStore,
  linger,
  newFile,
  onManualClock,
  scratch,
  send,
  serve,
  startRedis,
  until,
};
