"use strict";
// Limits that pass together, and all that can be done with them.

const { isGeneratorFunction } = require("node:util/types");

const { Flag, Operation, byReceipt, costing, optionsOf, taking } = require("./actions.js");
const { check, core, invalid } = require("./core.js");
const { Group } = require("./group.js");
const { Hold, RefusedError } = require("./hold.js");
const { readResult, writeResult } = require("./result.js");

const MAX_BATCH = 10000;
const BOOK_OPTIONS = ["cost", "costs", "wait"];
const HOLD_OPTIONS = [...BOOK_OPTIONS, "signal"];
const TAKE_SYNC_OPTIONS = [...BOOK_OPTIONS, "receipt", "force"];
const TAKE_OPTIONS = [...TAKE_SYNC_OPTIONS, "signal"];

/** The header fields of each result that came from a group, which knew the tiers that applied. */
const fieldsByResult = new WeakMap();

function resultOf(group, { result }) {
  fieldsByResult.set(result, group.headers());
  return result;
}

function checkWork(work, method) {
  if (typeof work !== "function") throw invalid(`${method} needs a function, and then any options`);
  if (isGeneratorFunction(work)) {
    throw invalid(`a generator would run after ${method} has ended; iterate it inside a function`);
  }
}

function valueOrError(attempt) {
  try {
    return attempt();
  } catch (error) {
    return error;
  }
}

class Limits {
  #store;
  #parts;
  #source;

  /** Only a Limiter makes one. Each part is {terms, key}. `source` may be a match()'s request. */
  constructor(store, parts, source = parts) {
    this.#store = store;
    this.#parts = parts;
    this.#source = source;
  }

  get lease() {
    return this.#newGroup().useSync((group) => group.outcome().lease ?? 0);
  }

  and(...others) {
    const parts = [this, ...others].flatMap((one) => Limits.#checked(one, this.#store).#parts);
    return new Limits(this.#store, parts);
  }

  async take(given) {
    const options = optionsOf(given, TAKE_OPTIONS);
    return this.#takeAtOnce(options) ?? this.#ask(this.#taking(Operation.TAKE, options));
  }

  takeSync(given) {
    const options = optionsOf(given, TAKE_SYNC_OPTIONS);
    return this.#takeAtOnce(options) ?? this.#askSync(this.#taking(Operation.TAKE, options));
  }

  async peek(given) {
    return this.#ask(costing(Operation.PEEK, given));
  }

  peekSync(given) {
    return this.#askSync(costing(Operation.PEEK, given));
  }

  async book(given) {
    return this.#ask(this.#taking(Operation.BOOK, optionsOf(given, BOOK_OPTIONS), Flag.RECEIPT));
  }

  async giveBack(given) {
    return this.#isDone(costing(Operation.GIVE_BACK, given));
  }

  async giveBackReceipt(receipt) {
    return this.#isDone(byReceipt(Operation.GIVE_BACK, receipt));
  }

  async settle(receipt, given) {
    return this.#isDone(byReceipt(Operation.SETTLE, receipt, given));
  }

  async release(receipt) {
    return this.#isDone(byReceipt(Operation.RELEASE, receipt));
  }

  async extend(receipt) {
    return this.#isDone(byReceipt(Operation.EXTEND, receipt));
  }

  async clear() {
    return this.#isDone({ operation: Operation.CLEAR });
  }

  async block(duration) {
    return this.#pause({ operation: Operation.BLOCK, durationUs: check.duration(duration) });
  }

  async unblock() {
    return this.#isDone({ operation: Operation.UNBLOCK });
  }

  async observe(status, headers) {
    check.count(status, "the status");
    return this.#pause({ operation: Operation.OBSERVE, status, headers: check.fields(headers) });
  }

  headers(result) {
    if (fieldsByResult.has(result)) return { ...fieldsByResult.get(result) };
    if (this.#parts.length !== 1 || !Array.isArray(result?.each)) {
      throw invalid("headers() needs a result of these same limits");
    }
    [result, ...result.each].forEach(writeResult);
    return core.plainHeaders(this.#store.config, this.#parts[0].terms);
  }

  async hold(work, given) {
    checkWork(work, "hold()");
    return this.#whileHeld(taking(Operation.TAKE, optionsOf(given, HOLD_OPTIONS), Flag.HOLD), work);
  }

  paced(work, given) {
    checkWork(work, "paced()");
    const options = optionsOf(given, HOLD_OPTIONS);
    const action = this.#taking(Operation.TAKE, { ...options, wait: options.wait ?? Infinity });
    const run = async (bound) => this.#whileHeld({ ...action, holdsLeases: true }, bound);
    return function (...rest) {
      return run(() => work.apply(this, rest));
    };
  }

  /** Limiter.takeBatch(). A take that fails leaves its error in place of a result. */
  static async takeBatch(store, items) {
    const takes = [];
    for (const item of items) {
      if (takes.length === MAX_BATCH) throw invalid(`a batch holds up to ${MAX_BATCH} takes`);
      const [limits, given] = Array.isArray(item) ? item : [item];
      const options = optionsOf(given, TAKE_SYNC_OPTIONS);
      takes.push([limits, Limits.#checked(limits, store).#taking(Operation.BOOK, options)]);
    }
    const groups = takes.map(([limits]) => valueOrError(() => limits.#newGroup()));
    const batch = takes
      .map(([, action], index) => Object.assign(action, { group: groups[index].handle }))
      .filter(({ group }) => group);
    const read = (one) => (one.handle ? valueOrError(() => resultOf(one, one.outcome())) : one);
    try {
      return await store.chore("takeBatch", { batch }, () => groups.map(read));
    } finally {
      for (const one of groups) if (one.handle) one.free();
    }
  }

  /**
   * The usual take, of one key and with no wait, unit or receipt, needs no group. Undefined for any
   * other, and if it would have to wait for a lock or a server.
   */
  #takeAtOnce({ cost = 1, costs, wait, receipt, force, signal }) {
    const part = this.#source.length === 1 ? this.#source[0] : undefined;
    const hasMore = costs !== undefined || wait !== undefined || signal !== undefined;
    if (!part?.terms.isPlain || part.client || hasMore || receipt || force) return undefined;
    check.count(cost, "cost");
    const trueOrError = core.takeAtOnce(this.#store.ready(), part.terms, part.key, cost);
    return trueOrError ? readResult(trueOrError) : undefined;
  }

  #taking(operation, options, flags) {
    if (this.#parts.some(({ terms, client }) => client && terms.countsResponses)) {
      throw invalid("a policy counts responses; use hold(), and give finish() the status");
    }
    return taking(operation, options, flags);
  }

  #newGroup() {
    return new Group(this.#store, this.#source);
  }

  #ask(action) {
    return this.#newGroup().use(async (group) => resultOf(group, await group.run(action)));
  }

  #askSync(action) {
    return this.#newGroup().useSync((group) => resultOf(group, group.runSync(action)));
  }

  #isDone(action) {
    return this.#newGroup().use(async (group) => Boolean((await group.run(action)).done));
  }

  #pause(action) {
    return this.#newGroup().use(async (group) => (await group.run(action)).endsIn ?? 0);
  }

  #whileHeld(action, work) {
    return this.#newGroup().use(async (group) => {
      const outcome = await group.run(action);
      const result = resultOf(group, outcome);
      if (!result.accepted) throw new RefusedError(result, this.headers(result));
      const hold = new Hold(group, outcome, (error) => process.emitWarning(error));
      try {
        return await work(hold);
      } finally {
        await hold.finish();
      }
    });
  }

  static #checked(limits, store) {
    if (limits instanceof Limits && limits.#store === store) return limits;
    throw invalid("limits that go together must be Limits of one Limiter");
  }
}

module.exports = { Limits };
