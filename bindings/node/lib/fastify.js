"use strict";
// A hook for Fastify.

const { Exchange } = require("./exchange.js");
const { Gate } = require("./gate.js");

/** Fastify keeps an instance's hooks and a request's route under symbols. */
function hidden(object, name) {
  return object[Object.getOwnPropertySymbols(object).find((key) => key.description === name)];
}

/** A route's own hook counts for that route. Any other counts for all that it sees. */
function placeOf(gate, hook, instance, request) {
  const hooks = hidden(instance, "fastify.hooks");
  if (!hooks || Object.values(hooks).some((list) => list?.includes?.(hook))) {
    return gate.placeInCode;
  }
  const { method, url } = request.routeOptions;
  return url === undefined ? gate.placeInCode : `${method === "HEAD" ? "GET" : method} ${url}`;
}

function rateLimit(limits, options = {}) {
  const gate = new Gate(limits, options, rateLimit);
  // With a callback, a request that has not been let through never goes on.
  return function ration(request, reply, done) {
    gate.admit(request, reply, done, {
      prefix: this.prefix,
      place: gate.rule && placeOf(gate, ration, this, request),
      follow: () => Exchange.follow(hidden(request, "fastify.context"), "handler"),
      send: (status, type, body) => reply.code(status).type(type).send(body),
    });
  };
}

module.exports = { rateLimit };
