"use strict";
// One worker of cluster.test.js. Its store is $RATION_STORE.

const express = require("express");
const { rateLimit: theirs } = require("express-rate-limit");
const { rateLimit } = require("ration/express");
const { RationStore } = require("ration/express-rate-limit");

express()
  .use((request, response, next) => {
    response.set("Worker", String(process.pid));
    next();
  })
  .use("/ours", rateLimit("50/h"))
  .use("/theirs", theirs({ windowMs: 3600000, limit: 50, store: new RationStore() }))
  .use((request, response) => response.send("ok"))
  .listen(0, "127.0.0.1");
