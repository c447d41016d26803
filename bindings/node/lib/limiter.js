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
  invalid,
  microseconds,
} = require("./core.js");
const { Limits } = require("./limits.js");
const { Store } = require("./store.js");

const OPTIONS = ["store", "policies", "onFailure", "fallback", "create", "clock", "sleep"];
const MAX_KEPT_TERMS = 1024;

/** Keeps parsed terms by their text, so that limit() and policy() cost one look-up. */
function keep(cache, text, terms) {
  if (cache.size === MAX_KEPT_TERMS) cache.clear();
  cache.set(text, terms);
  return terms;
}

/** Node gives the bytes of a header field as Latin-1 text. */
const fieldBytes = (text) => Buffer.from(checkText(text, "a header field"), "latin1");

/** From rawHeaders, from pairs such as those of a Headers, or from an object. */
function fieldsOf(headers) {
  if (Symbol.iterator in headers) return [...headers].flat().map(fieldBytes);
  return Object.entries(headers)
    .flatMap(([name, values = []]) => [values].flat().flatMap((value) => [name, value]))
    .map(fieldBytes);
}

class Limiter {
  #store;
  #config;
  #handle; // the addon's side of #config
  #rules = new Map();
  #policies = new Map();

  /** Takes (store, options), or options alone. */
  constructor(first, second = {}) {
    const hasOptionsFirst = first?.constructor === Object;
    const options = checkOptions(hasOptionsFirst ? first : second, OPTIONS);
    const { policies, clock } = options;
    if (policies !== undefined) {
      this.#config = policies instanceof Config ? policies : new Config(policies);
      this.#handle = handleOf(this.#config);
    }
    // A file would remember the time of an injected clock.
    const usual = clock ? "memory:" : this.#handle && core.storeUrl(this.#handle);
    const url = (hasOptionsFirst ? undefined : first) ?? options.store ?? usual ?? undefined;
    this.#store = new Store(url, options);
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
    return this.#limits([{ terms, key: checkKey(key) }]);
  }

  policy(name, key, options) {
    const tier = options === undefined ? undefined : checkOptions(options, ["tier"]).tier;
    return this.#limits([{ terms: this.#termsOf(name, tier), key: checkKey(key) }]);
  }

  match(request) {
    const known = ["method", "target", "peer", "host", "headers", "policy"];
    const { method, target, peer, host, headers = [], policy } = checkOptions(request, known);
    const only = policy === undefined ? undefined : this.#termsOf(policy);
    const parts = core.match(this.#needConfig(), only, {
      method: cStringIfGiven(method, "method"),
      target: cString(target, "target"),
      host: cStringIfGiven(host, "host"),
      peer: Buffer.from(checkText(peer, "peer")),
      headers: fieldsOf(headers),
    });
    return this.#limits(parts);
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
    return Limits.takeBatch(
      this.#store,
      batch,
      checkOptions(options, ["returnErrors"]).returnErrors,
    );
  }

  async block(policy, key, duration) {
    const durationUs = microseconds(duration, "the duration");
    return this.#store.start(core.block, this.#termsOf(policy), checkKey(key), durationUs);
  }

  async unblock(policy, key) {
    return this.#store.start(core.unblock, this.#termsOf(policy), checkKey(key));
  }

  async blocks(policy) {
    const only = policy === undefined ? undefined : this.#termsOf(policy);
    return this.#store.start(core.listBlocks, only);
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

  #limits(parts) {
    return new Limits(this.#store, this.#handle, parts);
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

module.exports = { Limiter };
