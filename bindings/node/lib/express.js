"use strict";
// Middleware for Express. It needs only what node:http gives, so Connect can have it too.

const { Exchange } = require("./exchange.js");
const { Gate } = require("./gate.js");

const gates = new WeakMap(); // by middleware

/** Older routers of Express 5 forget the path of a use(), and it is then undefined. */
function patternOf(layer) {
  if (layer.slash || layer.regexp?.fast_slash) return "";
  return layer.route?.path ?? layer.rawPath ?? layer.regexp?.source;
}

/** Notes where each gate first stands, such as "/api/search get", in the order of the routes. */
function findGates(stack, prefix, found, above = []) {
  for (const layer of stack) {
    const gate = gates.get(layer.handle);
    const inner = layer.route?.stack ?? layer.handle?.stack;
    const step = above.at(-1)?.route ? ` ${layer.method ?? "all"}` : patternOf(layer);
    const place = prefix === undefined || step === undefined ? undefined : `${prefix}${step}`;
    if (gate && !found.has(gate)) found.set(gate, place);
    if (Array.isArray(inner) && !above.includes(layer)) {
      findGates(inner, place, found, [...above, layer]);
    }
  }
  return found;
}

/**
 * The request's own path would not do: a client could make up new ones. Gates of one rule are
 * numbered if they stand in one place, or in several applications of one file.
 */
function placeOf(gate, request) {
  const app = request.socket.server?.listeners("request").find((one) => one.settings);
  const found = findGates((app?._router ?? app?.router)?.stack ?? [], "", new Map());
  const place = found.get(gate);
  if (place === undefined) return gate.placeInCode;
  const alike = [...found.keys()].filter(({ rule }) => rule === gate.rule);
  const here = alike.filter((one) => found.get(one) === place).indexOf(gate);
  const isElder = (one) => one.origin.file === gate.origin.file && one.ordinal < gate.ordinal;
  return `${place} #${here} #${gate.ordinal - alike.filter(isElder).length}`;
}

/** Follows the last handler of the request's route, which the router may have yet to choose. */
function followRoute(request) {
  let route;
  const set = (chosen) => {
    route = chosen;
    const method = request.method.toLowerCase();
    const layers = route?.stack?.filter((layer) => (layer.method ?? method) === method);
    const last = layers?.findLast((layer) => layer.handle.length < 4);
    if (last && !gates.has(last.handle) && !last.handle.stack) Exchange.follow(last, "handle");
  };
  set(request.route);
  Object.defineProperty(request, "route", { get: () => route, set, configurable: true });
}

function rateLimit(limits, options = {}) {
  const gate = new Gate(limits, options, rateLimit);
  let place;
  function ration(request, response, next) {
    gate.admit(request, response, next, {
      prefix: request.baseUrl,
      place: gate.rule && (place ??= placeOf(gate, request)),
      follow: () => followRoute(request),
      send(status, type, body) {
        response.writeHead(status, { "Content-Type": type, "Content-Length": body.length });
        response.end(body);
      },
    });
  }
  gates.set(ration, gate);
  return ration;
}

module.exports = { rateLimit };
