"use strict";
// A store, with its policies.

const { Config, handleOf } = require("./config.js");
const {
  core,
  cString,
  cStringIfGiven,
  checkCount,
  checkKey,
  checkOptions,
  checkText,
  fieldBytes,
  fieldsOf,
  invalid,
  microseconds,
} = require("./core.js");
const { withGroupSync } = require("./group.js");
const { Limits } = require("./limits.js");
const { Store } = require("./store.js");

const OPTIONS = "store policies namespace onFailure fallback create clock sleep".split(" ");
const REQUEST = "method target peer host headers policy key tier mount".split(" ");
const MAX_KEPT_TERMS = 1024;

/** Keeps parsed terms by their text, so that limit() and policy() cost one look-up. */
function keep(cache, text, terms) {
  if (cache.size === MAX_KEPT_TERMS) cache.clear();
  cache.set(text, terms);
  return terms;
}

/** An application's key for a request, which is often a number or a database's id. */
function ownKey(key) {
  if (key === undefined || key === null) return undefined;
  if (key instanceof Uint8Array) return Buffer.from(key);
  const text = ["string", "number", "bigint", "object"].includes(typeof key) && String(key);
  if (text !== false && (typeof key === "string" || !text.startsWith("[object "))) {
    return Buffer.from(text);
  }
  throw invalid("key must be text, a number or an id with a toString(), or else undefined");
}

/** An HTTP request as src/http.c reads it. `only` is the one policy to apply, if any. */
function describe(config, only, { method, target, peer, host, headers = [], key, tier, mount }) {
  return {
    config,
    only,
    method: cStringIfGiven(method, "method"),
    target: cString(target, "target"),
    host: cStringIfGiven(host, "host"),
    peer: Buffer.from(checkText(peer, "peer")),
    headers: fieldsOf(headers),
    key: ownKey(key),
    tier: cStringIfGiven(tier ?? undefined, "tier"),
    mount: cStringIfGiven(mount || undefined, "mount"),
  };
}

let storeOf; // A Limiter's Store, for middleware.

class Limiter {
  #store;
  #config;
  #handle; // the addon's side of #config
  #rules = new Map();
  #policies = new Map();

  static {
    storeOf = (limiter) => limiter.#store;
  }

  /** Takes (store, options), or options alone. */
  constructor(first, second = {}) {
    const hasOptionsFirst = first?.constructor === Object;
    const options = checkOptions(hasOptionsFirst ? first : second, OPTIONS);
    const { policies } = options;
    if (policies !== undefined) {
      this.#config = policies instanceof Config ? policies : new Config(policies);
      this.#handle = handleOf(this.#config);
    }
    const url = (hasOptionsFirst ? undefined : first) ?? options.store;
    this.#store = new Store(url, options, this.#handle);
  }

  static fromPolicyFile(path, options = {}) {
    return new this({ ...checkOptions(options, OPTIONS), policies: Config.load(path) });
  }

  get name() {
    return this.#store.name;
  }

  get config() {
    return this.#config;
  }

  limit(key, rule, ...more) {
    const text =
      more.length === 0 ? rule : [rule, ...more].map((one) => checkText(one, "a rule")).join();
    const terms =
      this.#rules.get(text) ?? keep(this.#rules, text, core.parseRules(cString(text, "a rule")));
    return new Limits(this.#store, [{ terms, key: checkKey(key) }]);
  }

  policy(name, key, options) {
    const tier = options === undefined ? undefined : checkOptions(options, ["tier"]).tier;
    return new Limits(this.#store, [{ terms: this.#termsOf(name, tier), key: checkKey(key) }]);
  }

  match(request) {
    const only = this.#termsIfGiven(checkOptions(request, REQUEST).policy);
    const source = describe(this.#needConfig(), only, request);
    const partsOf = ({ store, slot }) => core.partsOf(store.handle, slot);
    return new Limits(this.#store, withGroupSync(this.#store, source, partsOf), source);
  }

  clientKey(address, options = {}) {
    const { forwardedFor, ipv6Prefix = 64 } = checkOptions(options, ["forwardedFor", "ipv6Prefix"]);
    if (checkCount(ipv6Prefix, "ipv6Prefix") < 1 || ipv6Prefix > 128) {
      throw invalid(`ipv6Prefix must be 1 to 128, not ${ipv6Prefix}`, RangeError);
    }
    const peer = Buffer.from(checkText(address, "the address"));
    const hops = fieldBytes([forwardedFor ?? []].flat().join());
    return core.clientKey(this.#handle, peer, hops, ipv6Prefix);
  }

  async takeBatch(batch, options = {}) {
    const { returnErrors } = checkOptions(options, ["returnErrors"]);
    const answers = await Limits.takeBatch(this.#store, batch);
    const failed = answers.find((answer) => answer instanceof Error);
    if (failed && !returnErrors) throw failed;
    return answers;
  }

  async block(policy, key, duration) {
    const durationUs = microseconds(duration, "the duration");
    return this.#store.start(core.block, [this.#termsIfGiven(policy)], checkKey(key), durationUs);
  }

  async unblock(policy, key) {
    return this.#store.start(core.unblock, [this.#termsIfGiven(policy)], checkKey(key));
  }

  async blocks(policy) {
    return this.#store.start(core.blocks, [this.#termsIfGiven(policy)]);
  }

  async overrideTier(policy, key, tier, duration) {
    const order = [checkKey(key), microseconds(duration, "the duration"), cString(tier, "tier")];
    await this.#store.start(core.override, [this.#termsOf(policy)], ...order);
  }

  async endOverride(policy, key) {
    return this.#store.start(core.override, [this.#termsOf(policy)], checkKey(key));
  }

  async overrides(policy) {
    return this.#store.start(core.overrides, [this.#termsIfGiven(policy)]);
  }

  async clear(key) {
    return this.limit(key, "1/s").clear(); // The rule is not read.
  }

  async clearPolicy(policy) {
    return this.#store.start(core.clearPolicy, [this.#termsOf(policy)]);
  }

  async countKeys() {
    const names = this.#config?.policies ?? [];
    const terms = names.map((name) => this.#termsOf(name));
    const counts = await this.#store.start(core.countKeys, terms);
    return Object.fromEntries(names.map((name, index) => [name, counts[index]]));
  }

  async stats() {
    return this.#store.start(core.measure);
  }

  async purge() {
    return this.#store.start(core.purge);
  }

  async verify() {
    await this.#store.start(core.verify);
  }

  async resize(sizes = {}) {
    const { keys = 0, logSpace = 0 } = checkOptions(sizes, ["keys", "logSpace"]);
    const counts = [checkCount(keys, "keys"), checkCount(logSpace, "logSpace")];
    await this.#store.start(core.resize, [], ...counts);
  }

  close() {
    return this.#store.close();
  }

  #termsIfGiven(name) {
    return name === undefined || name === null ? undefined : this.#termsOf(name);
  }

  #termsOf(name, tier) {
    checkText(name, "a policy's name");
    const text = tier === undefined ? name : `${name}\0${checkText(tier, "tier")}`;
    const kept = this.#policies.get(text);
    if (kept !== undefined) return kept;
    const names = [cString(name, "a policy's name"), cStringIfGiven(tier, "tier")];
    return keep(this.#policies, text, core.findPolicy(this.#needConfig(), ...names));
  }

  #needConfig() {
    if (this.#handle !== undefined) return this.#handle;
    throw invalid("this limiter has no policies; pass some, or use Limiter.fromPolicyFile()");
  }
}

module.exports = { Limiter, describe, storeOf };
