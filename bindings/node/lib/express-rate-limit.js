"use strict";
// A store for the package express-rate-limit.

const { createHash } = require("node:crypto");

const { check, invalid } = require("./core.js");
const { Limiter } = require("./limiter.js");
const { countOff, originOf } = require("./places.js");

const MAX_COUNT = 2147483647; // RATION_MAX_COUNT
const MAX_KEY_LENGTH = 4096; // RATION_MAX_KEY_LEN

/**
 * express-rate-limit does the refusing, once `totalHits` is above its limit. Under that same limit
 * ration's count would stop at it, and everything would pass. So this window never fills.
 */
class RationStore {
  localKeys = false;
  #options;
  #origin = originOf(RationStore);
  #policy;
  #limiter;
  #failure;

  constructor(options = {}) {
    const known = ["prefix", "store", "namespace", "onFailure", "fallback", "clock"];
    ({ prefix: this.prefix, ...this.#options } = check.options(options, known));
  }

  /** A store is not told of routes, so it is known by the order in which its file makes it. */
  init({ windowMs: given, limit }) {
    const windowMs = given > 0 ? Math.max(Math.round(given), 1) : given;
    const kind = typeof limit === "number" ? `${limit}/${windowMs}ms` : `${windowMs}ms`;
    const { application, file } = this.#origin;
    this.prefix ??= `${application} ${file} ${kind} #${countOff(this.#origin, `store ${kind}`)}:`;
    this.#policy = `express-rate-limit-${digest(`${this.prefix}\0${windowMs}`).slice(0, 16)}`;
    const policies = { [this.#policy]: { limits: `${MAX_COUNT}/${windowMs}ms` } };
    try {
      this.#limiter = new Limiter({ ...this.#options, policies });
    } catch (error) {
      this.#failure = error; // express-rate-limit only logs it, so each request raises it again.
      throw error;
    }
  }

  async increment(key) {
    const result = await this.#limits(key).take();
    return hitsOf(result, result.accepted ? Math.max(result.used, 1) : Number.MAX_SAFE_INTEGER);
  }

  async get(key) {
    const result = await this.#limits(key).peek();
    return result.used > 0 ? hitsOf(result, result.used) : undefined;
  }

  async decrement(key) {
    await this.#limits(key).giveBack();
  }

  async resetKey(key) {
    await this.#limits(key).clear();
  }

  async resetAll() {
    await this.#opened().clearPolicy(this.#policy);
  }

  async shutdown() {
    await this.#limiter?.close();
  }

  #opened() {
    if (this.#limiter !== undefined) return this.#limiter;
    throw this.#failure ?? invalid("pass this store to express-rate-limit before using it");
  }

  /** A keyGenerator may return anything, such as a header that is missing, empty or long. */
  #limits(key) {
    const text = `key:${key}`;
    const fits = Buffer.byteLength(text) <= MAX_KEY_LENGTH;
    return this.#opened().policy(this.#policy, fits ? text : `digest:${digest(text)}`);
  }
}

function digest(text) {
  return createHash("sha256").update(text).digest("hex");
}

function hitsOf(result, totalHits) {
  return { totalHits, resetTime: new Date(Date.now() + result.resetIn) };
}

module.exports = { RationStore };
