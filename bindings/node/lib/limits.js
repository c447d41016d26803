"use strict";
// Limits that pass together, and all that can be done with them.

const { isGeneratorFunction } = require("node:util/types");

const actions = require("./actions.js");
const { core, checkCount, fieldsOf, invalid, microseconds } = require("./core.js");
const { Group, withGroup, withGroupSync } = require("./group.js");
const { Hold, RefusedError } = require("./hold.js");
const { writeResult } = require("./result.js");

const { COST_OPTIONS, Flag, Operation, byReceipt, costing, optionsOf, taking } = actions;

const MAX_BATCH = 10000;
const BOOK_OPTIONS = [...COST_OPTIONS, "wait"];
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

class Limits {
  #store;
  #parts;
  #source;

  /** Only a Limiter makes one. Each part is {terms, key}. `request` is that of a match(). */
  constructor(store, parts, request) {
    this.#store = store;
    this.#parts = parts;
    this.#source = request ?? parts;
  }

  get lease() {
    return withGroupSync(this.#store, this.#source, (group) => group.outcome().lease ?? 0);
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
    return this.#isDone(byReceipt({ operation: Operation.GIVE_BACK }, receipt));
  }

  async settle(receipt, given) {
    return this.#isDone(byReceipt(costing(Operation.SETTLE, given), receipt));
  }

  async release(receipt) {
    return this.#isDone(byReceipt({ operation: Operation.RELEASE }, receipt));
  }

  async extend(receipt) {
    return this.#isDone(byReceipt({ operation: Operation.EXTEND }, receipt));
  }

  async clear() {
    return this.#isDone({ operation: Operation.CLEAR });
  }

  async block(duration) {
    const durationUs = microseconds(duration, "the duration");
    return (await this.#run({ operation: Operation.BLOCK, durationUs })).endsIn ?? 0;
  }

  async unblock() {
    return this.#isDone({ operation: Operation.UNBLOCK });
  }

  async observe(status, headers) {
    const response = { status: checkCount(status, "the status"), headers: fieldsOf(headers) };
    return (await this.#run({ operation: Operation.OBSERVE, ...response })).endsIn ?? 0;
  }

  headers(result) {
    if (fieldsByResult.has(result)) return { ...fieldsByResult.get(result) };
    if (this.#parts.length !== 1 || !Array.isArray(result?.each)) {
      throw invalid("headers() needs a result of these same limits");
    }
    writeResult(result);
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
    const run = (bound) => this.#whileHeld({ ...action, holdsLeases: true }, bound);
    return function (...rest) {
      return run(() => work.apply(this, rest));
    };
  }

  /** Limiter.takeBatch(). A take that fails leaves its error in place of a result. */
  static async takeBatch(store, batch) {
    const takes = [];
    for (const item of batch) {
      if (takes.length === MAX_BATCH) throw invalid(`a batch holds up to ${MAX_BATCH} takes`);
      const [limits, given] = Array.isArray(item) ? item : [item];
      const options = optionsOf(given, TAKE_SYNC_OPTIONS);
      const action = Limits.#checked(limits, store).#taking(Operation.BOOK, options);
      takes.push({ source: limits.#source, action });
    }
    const attempt = (take, step) => {
      try {
        step();
      } catch (error) {
        take.answer = error;
      }
    };
    store.ready();
    for (const take of takes) attempt(take, () => (take.group = new Group(store, take.source)));
    const made = takes.filter(({ group }) => group !== undefined);
    const lists = [made.map(({ group }) => group.slot), made.map(({ action }) => action)];
    const read = (take) =>
      attempt(take, () => (take.answer = resultOf(take.group, take.group.outcome())));
    try {
      await store.track(core.batch(store.ready(), ...lists).then(() => made.forEach(read)));
    } finally {
      for (const { group } of made) group.free();
    }
    return takes.map(({ answer }) => answer);
  }

  /** The usual take, of one key and with no wait, unit or receipt, needs no group. */
  #takeAtOnce({ cost = 1, costs, wait, receipt, force, signal }) {
    const part = this.#source.length === 1 ? this.#source[0] : undefined;
    const hasMore = costs !== undefined || wait !== undefined || signal !== undefined;
    if (!part?.terms.isPlain || part.client || hasMore || receipt || force) return undefined;
    return this.#store.takeAtOnce(part.terms, part.key, checkCount(cost, "cost"));
  }

  #taking(operation, options, flags) {
    if (this.#parts.some(({ terms, client }) => client && terms.counts)) {
      throw invalid("a policy counts responses; use hold(), and give finish() the status");
    }
    return taking(operation, options, flags);
  }

  #ask(action) {
    return withGroup(this.#store, this.#source, async (group) =>
      resultOf(group, await group.run(action)),
    );
  }

  #askSync(action) {
    return withGroupSync(this.#store, this.#source, (group) =>
      resultOf(group, group.runSync(action)),
    );
  }

  #run(action) {
    return withGroup(this.#store, this.#source, (group) => group.run(action));
  }

  async #isDone(action) {
    return Boolean((await this.#run(action)).done);
  }

  #whileHeld(action, work) {
    return withGroup(this.#store, this.#source, async (group) => {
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
