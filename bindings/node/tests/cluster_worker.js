"use strict";
// One worker of cluster.test.js, which copies it into a package. Its store is $RATION_STORE.

const { once } = require("node:events");

const express = require("express");
const { rateLimit: theirs } = require("express-rate-limit");
const Fastify = require("fastify");
const { Limiter } = require("ration");
const { RationStore } = require("ration/express-rate-limit");

const { FRAMEWORK, DEPLOY } = process.env;
const { rateLimit } = require(`ration/${FRAMEWORK}`);

const key = (request) => request.headers.user;
const limiter = new Limiter({
  policies: {
    login: { match: "/login", limits: "5/h" },
    plan: { match: "/plan", limits: "2/h", "tier.pro": "9/h" },
  },
});
const upstream = limiter.limit("upstream", "100/h");
const plan = rateLimit(limiter, {
  key,
  tier: (request) => request.headers.tier,
  cost: (request) => Number(request.headers.cost ?? 1),
  skip: (request) => "free" in request.headers,
  onRefused: (request, response) => response.header("Access-Control-Allow-Origin", "*").send("no"),
});
const tight = rateLimit("5/h", { policy: "tight" });
const routes = {
  ...(DEPLOY && { "/new": rateLimit("5/h", { key }) }),
  "/search": rateLimit("5/h", { key }),
  "/export": rateLimit("5/h", { key }),
  "/login": rateLimit(limiter),
  "/plan": plan,
  "/stacked": [tight, rateLimit("50/h", { policy: "loose" }), tight],
  "/upstream": [],
  "/job": rateLimit("1 concurrent lease=1s"),
};

async function handle(request, answer) {
  const response = answer.raw ?? answer;
  response.setHeader("Worker", String(process.pid));
  if (request.headers.pause) await upstream.observe(429, { "Retry-After": request.headers.pause });
  else if (request.url.endsWith("/upstream")) await upstream.hold(() => {});
  if (request.headers.slow) {
    response.write("begun");
    process.send("begun");
    await once(process, "message");
  }
  response.end();
}

if (FRAMEWORK === "express") {
  const router = express.Router();
  for (const [path, limit] of Object.entries(routes)) router.get(path, limit, handle);
  for (const path of ["/theirs", "/theirs-too"]) {
    router.get(path, theirs({ windowMs: 3600000.5, limit: 5, store: new RationStore() }), handle);
  }
  express().set("env", "test").use("/api", router).listen(0, "127.0.0.1");
} else {
  const scope = async (app) => {
    for (const [path, preHandler] of Object.entries(routes)) app.get(path, { preHandler }, handle);
  };
  Fastify().register(scope, { prefix: "/api" }).listen({ port: 0, host: "127.0.0.1" });
}
