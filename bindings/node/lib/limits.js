"use strict";
// Limits that pass together, and all that can be done with them.

const { isGeneratorFunction } = require("node:util/types");

const { core, Mode, checkCount, checkOptions, failure, invalid } = require("./core.js");
const requests = require("./requests.js");
const { joinResults, resultOfCall, resultOfPart, writeResult } = require("./result.js");

const MAX_BATCH = 10000;
const COST_OPTIONS = ["cost", "costs"];
const BOOK_OPTIONS = [...COST_OPTIONS, "wait"];
const HOLD_OPTIONS = [...BOOK_OPTIONS, "signal"];
const TAKE_SYNC_OPTIONS = [...BOOK_OPTIONS, "receipt", "force"];
const TAKE_OPTIONS = [...TAKE_SYNC_OPTIONS, "signal"];
const NO_OPTIONS = Object.freeze({});

/** A number stands for { cost }. */
function optionsOf(given, known) {
  if (given === undefined) return NO_OPTIONS;
  return typeof given === "number" ? { cost: given } : checkOptions(given, known);
}

function checkWork(work, method) {
  if (typeof work !== "function") throw invalid(`${method} needs a function, and then any options`);
  if (isGeneratorFunction(work)) {
    throw invalid(`a generator would run after ${method} has ended; iterate it inside a function`);
  }
}

/** A refusal where no result can be returned: from hold(), or from a paced function. */
class RefusedError extends Error {
  name = "RefusedError";
  code = "refused";

  constructor(result) {
    super(`refused; retry after ${result.retryAfter} ms`);
    this.result = result;
  }
}

class Limits {
  #store;
  #config;
  #parts;

  /** Only a Limiter makes one. `config` is the addon's, and each part is {terms, key}. */
  constructor(store, config, parts) {
    this.#store = store;
    this.#config = config;
    this.#parts = parts;
  }

  get lease() {
    const leases = this.#parts.filter(requests.hasLease).map(({ terms }) => terms.leaseUs);
    return leases.length > 0 ? Math.min(...leases) / 1000 : 0;
  }

  and(...others) {
    const parts = others.flatMap((other) => Limits.#partsOf(other, this.#store));
    return new Limits(this.#store, this.#config, [...this.#parts, ...parts]);
  }

  async take(given) {
    const options = optionsOf(given, TAKE_OPTIONS);
    const { signal } = options;
    if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
      throw invalid("signal must be an AbortSignal");
    }
    signal?.throwIfAborted();
    const result = this.#takeAtOnce(options);
    if (result !== undefined) return result;
    const call = core.newCall(requests.forTake(this.#parts, options));
    await this.#store.take(call, signal);
    return resultOfCall(call);
  }

  takeSync(given) {
    const options = optionsOf(given, TAKE_SYNC_OPTIONS);
    const result = this.#takeAtOnce(options);
    if (result !== undefined) return result;
    const call = core.newCall(requests.forTake(this.#parts, options));
    this.#store.takeSync(call);
    return resultOfCall(call);
  }

  async peek(given) {
    const calls = this.#peeks(given);
    if (calls.length === 0) return this.take();
    await Promise.all(calls.map((call) => this.#store.ask(core.peek, call)));
    return joinResults(calls.map(resultOfCall));
  }

  peekSync(given) {
    const calls = this.#peeks(given);
    if (calls.length === 0) return this.takeSync();
    for (const call of calls) this.#store.askSync(core.peek, call);
    return joinResults(calls.map(resultOfCall));
  }

  async book(given) {
    const options = { ...optionsOf(given, BOOK_OPTIONS), receipt: true };
    const call = core.newCall(requests.forTake(Limits.#onlyPartOf(this, this.#store), options));
    await this.#store.ask(core.book, call);
    return resultOfCall(call);
  }

  async giveBack(given) {
    const each = requests.withCosts(this.#parts, optionsOf(given, COST_OPTIONS));
    return (await this.#amend(core.giveBack, each)).includes(true);
  }

  async giveBackReceipt(receipt) {
    const each = requests.withReceipt(this.#parts, receipt);
    return (await this.#amend(core.giveBack, each)).includes(true);
  }

  async settle(receipt, given) {
    const each = requests.forSettling(this.#parts, receipt, optionsOf(given, COST_OPTIONS));
    return (await this.#amend(core.settle, each)).includes(true);
  }

  async release(receipt) {
    const each = requests.forLeases(this.#parts, receipt);
    return (await this.#amend(core.release, each)).includes(true);
  }

  async extend(receipt) {
    const each = requests.forLeases(this.#parts, receipt);
    return !(await this.#amend(core.extend, each)).includes(false);
  }

  async clear() {
    return (await this.#amend(core.forget, this.#parts)).includes(true);
  }

  headers(result) {
    const rowCount =
      this.#parts.length === 1 ? this.#parts[0].terms.units.length : this.#parts.length;
    if (result?.each?.length !== (rowCount > 1 ? rowCount : 0)) {
      throw invalid("headers() needs a result of these same limits");
    }
    writeResult(result, this.#parts.length > 1);
    return core.headers(core.newCall(this.#parts), this.#config);
  }

  async hold(work, given) {
    checkWork(work, "hold()");
    const result = await this.take({ ...optionsOf(given, HOLD_OPTIONS), receipt: true });
    const receipt = result.receipt ?? "";
    return this.#whileHeld(result, () =>
      work({
        result,
        extend: () => this.extend(receipt),
        settle: (real) => this.settle(receipt, real),
        giveBack: () => this.giveBackReceipt(receipt),
      }),
    );
  }

  paced(work, given) {
    checkWork(work, "paced()");
    const options = { wait: Infinity, ...optionsOf(given, HOLD_OPTIONS) };
    requests.forTake(this.#parts, options); // Reports a bad option now, and not at the first call.
    const run = async (bound) => this.#whileHeld(await this.take(options), bound);
    return function (...rest) {
      return run(() => work.apply(this, rest));
    };
  }

  /** Limiter.takeBatch(). */
  static async takeBatch(store, batch, returnErrors) {
    const each = [];
    for (const item of batch) {
      if (each.length === MAX_BATCH) throw invalid(`a batch holds up to ${MAX_BATCH} takes`);
      const [limits, given] = Array.isArray(item) ? item : [item];
      const options = optionsOf(given, TAKE_SYNC_OPTIONS);
      each.push(...requests.forTake(Limits.#onlyPartOf(limits, store), options));
    }
    const call = core.newCall(each);
    await store.start(core.batch, call, Mode.IN_JOB);
    let first; // The library has a message for the first failure alone.
    const results = each.map((_, index) => {
      const result = resultOfPart(call, index);
      if (result.error === undefined || result.degraded) return result;
      const { code } = result.error;
      return first ? failure(code, `take ${index} of the batch: ${code}`) : (first = result.error);
    });
    if (first && !returnErrors) throw first;
    return results;
  }

  /** The usual take, of one part and with no wait, unit or receipt, needs no call. */
  #takeAtOnce({ cost = 1, costs, wait, receipt, force }) {
    if (this.#parts.length !== 1 || costs !== undefined || wait !== undefined || receipt || force) {
      return undefined;
    }
    const { terms, key } = this.#parts[0];
    return terms.isPlain ? this.#store.takeAtOnce(terms, key, checkCount(cost, "cost")) : undefined;
  }

  #peeks(given) {
    const each = requests.withCosts(this.#parts, optionsOf(given, COST_OPTIONS));
    return each.map((request) => core.newCall([request]));
  }

  /** Tries every request, so that one's leases are freed even if another's cannot be. */
  async #amend(operation, each) {
    const calls = each.map((request) => core.newCall([request]));
    const jobs = calls.map((call) => this.#store.start(operation, call, Mode.IN_JOB));
    await Promise.allSettled(jobs);
    return Promise.all(jobs);
  }

  async #whileHeld(result, work) {
    if (!result.accepted) throw new RefusedError(result);
    try {
      return await work();
    } finally {
      // The work is done, and its outcome matters more. A lease that is not freed runs out.
      if (this.lease > 0) {
        await this.release(result.receipt).catch((error) => process.emitWarning(error));
      }
    }
  }

  static #partsOf(limits, store) {
    if (limits instanceof Limits && limits.#store === store) return limits.#parts;
    throw invalid("limits that go together must be Limits of one Limiter");
  }

  static #onlyPartOf(limits, store) {
    const parts = Limits.#partsOf(limits, store);
    if (parts.length !== 1) throw invalid("joined limits cannot be booked or batched; use take()");
    return parts;
  }
}

module.exports = { Limits, RefusedError };
