"use strict";
// What the middleware of Express and of Fastify share.

const { Flag, Operation, taking } = require("./actions.js");
const { Config, handleOf } = require("./config.js");
const { check, core, invalid } = require("./core.js");
const { Exchange } = require("./exchange.js");
const { Group } = require("./group.js");
const { Hold } = require("./hold.js");
const { Limiter, describe, storeOf } = require("./limiter.js");
const { countOff, originOf } = require("./places.js");

const FUNCTIONS = ["key", "tier", "skip", "onRefused", "onError"];
const OF_A_RULE = ["store", "namespace", "onFailure", "trustedProxies", "clock", "sleep"];

/**
 * A Unix socket has no address, and its other end is on this machine. A TCP client that has hung up
 * may have none either, and must not pass for a trusted proxy.
 */
function peerOf(socket) {
  return (
    socket.remoteAddress ?? (socket.destroyed || socket.localAddress ? "0.0.0.0" : "127.0.0.1")
  );
}

/** What a router or a rewrite has cut from the front of the target, or else `prefix`. */
function mountOf(target, url, prefix = "") {
  const mount = (target.endsWith(url) && target.slice(0, -url.length)) || prefix;
  try {
    return mount.startsWith("/") && !mount.includes("%00") ? decodeURIComponent(mount) : undefined;
  } catch {
    return undefined;
  }
}

function nameOf(rule, place) {
  return core.namePolicy(check.cString(rule, "a rule"), check.cStringIfGiven(place, "a route"));
}

/** Passes on one error a second, at most. */
function sparingly(onError = (error) => console.error(`ration: ${error.message}`)) {
  let quietUntil = 0;
  return (error) => {
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + 1000;
    onError(error);
  };
}

class Gate {
  rule; // if the gate has one, and no `policy` to count it under
  origin;
  ordinal; // among the gates that its file has made of that rule
  #options;
  #store;
  #report;
  #fixed; // the {config, only} that apply, unless they depend on the place
  #byPlace = new Map();
  #isFresh = true;

  /** `maker` is the function that the application has called. */
  constructor(limits, options, maker) {
    this.#options = check.options(options, [...FUNCTIONS, "cost", "policy", ...OF_A_RULE]);
    const { policy, store, namespace, onFailure, clock, sleep } = options;
    for (const name of FUNCTIONS) {
      if (options[name] !== undefined && typeof options[name] !== "function") {
        throw invalid(`${name} must be a function`);
      }
    }
    this.#report = sparingly(options.onError);
    if (limits instanceof Limiter) {
      const misplaced = OF_A_RULE.find((name) => options[name] !== undefined);
      if (misplaced) throw invalid(`${misplaced} goes with a rule; a Limiter has its own`);
      if (!limits.config) throw invalid("this limiter has no policies; give it some, or a rule");
      this.#fixed = this.#choose(limits.config, policy);
      this.#store = storeOf(limits);
      return;
    }
    if (typeof limits !== "string") {
      throw invalid("rateLimit() needs a rule or a Limiter, such as Limiter.fromPolicyFile(path)");
    }
    if (options.tier) throw invalid("a rule has no tiers; pass a Limiter whose policies have them");
    const named = this.#policyOf(limits, policy ?? nameOf(limits));
    this.#store = storeOf(new Limiter({ store, namespace, onFailure, clock, sleep }));
    if (policy !== undefined) {
      this.#fixed = named;
      return;
    }
    this.rule = limits;
    this.origin = originOf(maker);
    this.ordinal = countOff(this.origin, limits);
    queueMicrotask(() => (this.#isFresh = false));
  }

  /** Its place where the framework knows none. One that is made for each request is always one. */
  get placeInCode() {
    return `${this.origin.file} #${this.#isFresh ? 0 : this.ordinal}`;
  }

  /**
   * Calls `next` if the request goes on, or with an error. Otherwise it has been answered or its
   * client has gone. `way` has what differs between frameworks: the mount `prefix`, the gate's
   * `place` in the application, and how to `send()` an answer and `follow()` the handler.
   */
  admit(request, response, next, way) {
    this.#goesOn(request, response, way).then(
      (goesOn) => goesOn && next(),
      // A framework would take next(undefined) for a pass.
      (error) => next(error instanceof Object ? error : new Error(String(error))),
    );
  }

  async #goesOn(request, response, way) {
    const exchange = Exchange.of(request.raw ?? request, response.raw ?? response);
    const { key, tier, cost, skip, onRefused } = this.#options;
    if (exchange.met.some(({ gate, hold }) => gate === this && hold)) return true;
    const { config, only } = this.#fixed ?? this.#policyAt(way.place, exchange);
    const meeting = { gate: this, place: way.place };
    exchange.met.push(meeting);
    const target = request.originalUrl ?? request.url;
    if (skip && (await skip(request))) return true;
    const { method, url, headers, rawHeaders, socket } = request.raw ?? request;
    const source = describe(config, only, {
      method,
      target: target.startsWith("*") ? `/${target}` : target,
      mount: mountOf(target, url, way.prefix),
      host: headers.host ?? headers[":authority"],
      peer: peerOf(socket),
      headers: rawHeaders,
      key: key && (await key(request)),
      tier: tier && (await tier(request)),
    });
    const price = (typeof cost === "function" ? await cost(request) : cost) ?? undefined;
    const costs = typeof price === "object" ? { costs: price } : { cost: price };
    if (exchange.isGone) return exchange.abandon();

    const action = taking(Operation.TAKE, costs, price === undefined ? 0 : Flag.HOLD);
    action.holdsLeases = true;
    const group = new Group(this.#store, source);
    let outcome;
    try {
      outcome = await group.run(action, exchange);
    } catch (error) {
      group.free();
      if (!exchange.isGone || error !== exchange.signal.reason) this.#fail(error, way);
      return exchange.isGone && exchange.abandon();
    }
    const { result, needsFinish, lease } = outcome;
    const earlier = exchange.met.flatMap((met) => met.group ?? []);
    const hold = new Hold(group, outcome, this.#report);
    Object.assign(meeting, { group, hold, needsFinish });
    if (result.degraded) this.#report(result.error);
    if (exchange.isGone) return exchange.abandon();
    exchange.setFields(group.headers(earlier));
    request.ration = result;
    if (cost !== undefined || lease) request.rationHold = hold;
    if (lease) way.follow();
    if (result.accepted) return true;
    if (onRefused) {
      response.statusCode = 429;
      await onRefused(request, response, result);
    } else {
      way.send(429, "text/plain; charset=utf-8", "Too many requests\n");
    }
    return false;
  }

  /** Throws the application's mistakes, and answers a failure of the store. */
  #fail(error, way) {
    if (error.code === "never_fits") error.statusCode = 429;
    if (error.code === "invalid" || error.code === "never_fits") throw error;
    // The message names the store, so it goes to the log and not to the public.
    this.#report(error);
    const body = { cause: error.code, error: "the rate limiter cannot answer; its log says why" };
    way.send(503, "application/json", JSON.stringify(body));
  }

  /** Twins are gates of one rule in one place, which every request meets in the same order. */
  #policyAt(place, exchange) {
    const twins = exchange.met.filter(
      (met) => met.gate !== this && met.gate.rule === this.rule && met.place === place,
    );
    const whole = `${this.origin.application} ${place}${" again".repeat(twins.length)}`;
    if (!this.#byPlace.has(whole)) {
      this.#byPlace.set(whole, this.#policyOf(this.rule, nameOf(this.rule, whole)));
    }
    return this.#byPlace.get(whole);
  }

  #policyOf(limits, name) {
    const { trustedProxies } = this.#options;
    return this.#choose(new Config({ [name]: { limits } }, { server: { trustedProxies } }), name);
  }

  /** Reports now, and not at each request, what cannot be applied. */
  #choose(policies, name) {
    const config = handleOf(policies);
    const policy = check.cStringIfGiven(name, "policy");
    const only = policy && core.findPolicy(config, policy);
    if (core.checkNeeds(config, only, this.#options.cost !== undefined) || only) {
      return { config, only };
    }
    throw invalid(
      "no policy has a match, so nothing would be limited; add one, such as match = /*, or name a policy",
    );
  }
}

module.exports = { Gate };
