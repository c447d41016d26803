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
const policies = { login: { match: "/login", limits: "5/h" } };
const routes = {
  ...(DEPLOY && { "/new": rateLimit("5/h", { key }) }),
  "/search": rateLimit("5/h", { key }),
  "/export": rateLimit("5/h", { key }),
  "/login": rateLimit(new Limiter({ policies })),
  "/job": rateLimit("1 concurrent lease=1s"),
};

async function handle(request, answer) {
  const response = answer.raw ?? answer;
  response.setHeader("Worker", String(process.pid));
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
    router.get(path, theirs({ windowMs: 3600000, limit: 5, store: new RationStore() }), handle);
  }
  express().use("/api", router).listen(0, "127.0.0.1");
} else {
  const scope = async (app) => {
    for (const [path, preHandler] of Object.entries(routes)) app.get(path, { preHandler }, handle);
  };
  Fastify().register(scope, { prefix: "/api" }).listen({ port: 0, host: "127.0.0.1" });
}
