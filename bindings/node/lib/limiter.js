"use strict";
// A store, with its policies.

const { Config, handleOf } = require("./config.js");
const { check, core, invalid } = require("./core.js");
const { Group } = require("./group.js");
const { Limits } = require("./limits.js");
const { Store } = require("./store.js");

const OPTIONS = "store policies namespace onFailure fallback create clock sleep".split(" ");
const REQUEST = "method target peer host headers policy key tier mount".split(" ");
const STATS = "capacity liveKeys logSpace logSpaceUsed size maxSize format unattributedKeys";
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
  if (typeof key === "string" || key instanceof Uint8Array) return Buffer.from(key);
  const text = ["number", "bigint", "object"].includes(typeof key) && String(key);
  if (text !== false && !text.startsWith("[object ")) return Buffer.from(text);
  throw invalid("key must be text, a number or an id with a toString(), or else undefined");
}

/** An HTTP request as src/http.c reads it. `only` is the one policy to apply, if any. */
function describe(config, only, { method, target, peer, host, headers = [], key, tier, mount }) {
  return {
    config,
    only,
    method: check.cStringIfGiven(method, "method"),
    target: check.cString(target, "target"),
    host: check.cStringIfGiven(host, "host"),
    peer: Buffer.from(check.text(peer, "peer")),
    headers: check.fields(headers),
    key: ownKey(key),
    tier: check.cStringIfGiven(tier ?? undefined, "tier"),
    mount: check.cStringIfGiven(mount || undefined, "mount"),
  };
}

/** Blocks or overrides, as src/chores.c prints them. */
function readList(numbers, list) {
  const entries = String(list).matchAll(/(.*?)\0(.*?)\0(.*?)\0(.*?)\0/gs);
  return Array.from(entries, ([, policy, tier, endsIn, key]) => ({
    policy: policy || key ? policy : null,
    key: key ? Buffer.from(key, "hex") : null,
    endsIn: Number(endsIn),
    ...(tier && { tier }),
  }));
}

let storeOf; // A Limiter's Store, for middleware.

class Limiter {
  #store;
  #config;
  #rules = new Map();
  #policies = new Map();

  static {
    storeOf = (limiter) => limiter.#store;
  }

  /** Takes (store, options), or options alone. */
  constructor(first, second = {}) {
    const [url, options] = first?.constructor === Object ? [undefined, first] : [first, second];
    const { store, policies } = check.options(options, OPTIONS);
    const isConfig = policies === undefined || policies instanceof Config;
    this.#config = isConfig ? policies : new Config(policies);
    this.#store = new Store(url ?? store, options, this.#config && handleOf(this.#config));
  }

  static fromPolicyFile(path, options = {}) {
    return new this({ ...check.options(options, OPTIONS), policies: Config.load(path) });
  }

  get name() {
    return this.#store.name;
  }

  get config() {
    return this.#config;
  }

  limit(key, rule, ...more) {
    const text =
      more.length === 0 ? rule : [rule, ...more].map((one) => check.text(one, "a rule")).join();
    let terms = this.#rules.get(text);
    terms ??= keep(this.#rules, text, core.parseRules(check.cString(text, "a rule")));
    return new Limits(this.#store, [{ terms, key: check.key(key) }]);
  }

  policy(name, key, options) {
    const tier = options === undefined ? undefined : check.options(options, ["tier"]).tier;
    return new Limits(this.#store, [{ terms: this.#termsOf(name, tier), key: check.key(key) }]);
  }

  match(request) {
    const only = this.#termsIfGiven(check.options(request, REQUEST).policy);
    const source = describe(this.#needConfig(), only, request);
    const parts = new Group(this.#store, source).useSync(({ handle }) => core.partsOf(handle));
    return new Limits(this.#store, parts, source);
  }

  clientKey(address, given = {}) {
    const { forwardedFor, ipv6Prefix = 64 } = check.options(given, ["forwardedFor", "ipv6Prefix"]);
    if (check.count(ipv6Prefix, "ipv6Prefix") < 1 || ipv6Prefix > 128) {
      throw invalid(`ipv6Prefix must be 1 to 128, not ${ipv6Prefix}`, RangeError);
    }
    const peer = Buffer.from(check.text(address, "the address"));
    const hops = check.field([forwardedFor ?? []].flat().join());
    return core.clientKey(this.#store.config, peer, hops, ipv6Prefix);
  }

  async takeBatch(batch, options = {}) {
    const { returnErrors } = check.options(options, ["returnErrors"]);
    const answers = await Limits.takeBatch(this.#store, batch);
    const failed = answers.find((answer) => answer instanceof Error);
    if (failed && !returnErrors) throw failed;
    return answers;
  }

  async block(policy, key, duration) {
    const order = { durationUs: check.duration(duration) };
    const endsInUs = await this.#onKey("block", this.#termsIfGiven(policy), key, order);
    return Math.ceil(endsInUs / 1000);
  }

  /** Without a policy, it also lifts the address's or network's block under each. */
  async unblock(policy, key) {
    const terms = this.#termsIfGiven(policy);
    const others = terms ? [] : this.#policyNames().map((name) => this.#termsOf(name));
    const bytes = check.key(key);
    let wasBlocked = false;
    for (const one of [terms, ...others]) {
      if (await this.#onKey("unblock", one, bytes)) wasBlocked = true;
    }
    return wasBlocked;
  }

  async blocks(policy) {
    return this.#store.chore("blocks", { terms: this.#termsIfGiven(policy) }, readList);
  }

  async overrideTier(policy, key, tier, duration) {
    const order = { durationUs: check.duration(duration), tier: check.cString(tier, "tier") };
    await this.#onKey("override", this.#termsOf(policy), key, order);
  }

  async endOverride(policy, key) {
    return Boolean(await this.#onKey("override", this.#termsOf(policy), key));
  }

  async overrides(policy) {
    return this.#store.chore("overrides", { terms: this.#termsIfGiven(policy) }, readList);
  }

  async clear(key) {
    return this.limit(key, "1/s").clear(); // The rule is not read.
  }

  async clearPolicy(policy) {
    return this.#store.chore("clearPolicy", { terms: this.#termsOf(policy) });
  }

  async countKeys() {
    return this.#numbersByName("countKeys", this.#policyNames());
  }

  async stats() {
    return this.#numbersByName("stats", STATS.split(" "));
  }

  async purge() {
    return this.#store.chore("purge");
  }

  async verify() {
    await this.#store.chore("verify");
  }

  async resize(sizes = {}) {
    const { keys = 0, logSpace = 0 } = check.options(sizes, ["keys", "logSpace"]);
    const given = { keys: check.count(keys, "keys"), logSpace: check.count(logSpace, "logSpace") };
    await this.#store.chore("resize", given);
  }

  close() {
    return this.#store.close();
  }

  #onKey(chore, terms, key, more) {
    return this.#store.chore(chore, { terms, key: Buffer.from(check.key(key)), ...more });
  }

  #numbersByName(chore, names) {
    const read = (numbers) => Object.fromEntries(names.map((name, at) => [name, numbers[at]]));
    return this.#store.chore(chore, { numbers: new BigUint64Array(names.length) }, read);
  }

  #policyNames() {
    return this.#config?.policies ?? [];
  }

  #termsIfGiven(name) {
    return name === undefined || name === null ? undefined : this.#termsOf(name);
  }

  #termsOf(name, tier) {
    check.text(name, "a policy's name");
    const text = tier === undefined ? name : `${name}\0${check.text(tier, "tier")}`;
    const kept = this.#policies.get(text);
    if (kept !== undefined) return kept;
    const names = [check.cString(name, "a policy's name"), check.cStringIfGiven(tier, "tier")];
    return keep(this.#policies, text, core.findPolicy(this.#needConfig(), ...names));
  }

  #needConfig() {
    if (this.#config !== undefined) return this.#store.config;
    throw invalid("this limiter has no policies; pass some, or use Limiter.fromPolicyFile()");
  }
}

module.exports = { Limiter, describe, storeOf };
