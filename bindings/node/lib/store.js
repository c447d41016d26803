"use strict";
// An open store, which stays so for as long as any operation runs.

const { check, core, failure, invalid } = require("./core.js");

const ON_FAILURE = [undefined, "error", "accept", "refuse", "local"]; // as ration_on_failure

class Store {
  name;
  config; // the addon's, which has to outlive the groups
  sleep;
  hasQueue; // The library's threads keep real time.
  isClosed = false; // and its groups are gone
  #handle;
  #clock;
  #closing; // a promise, from the first close() on
  #inFlight = new Map(); // the promise of each operation, and what cuts its wait short

  constructor(url, { onFailure, fallback, namespace, create = true, clock, sleep }, config) {
    if (!ON_FAILURE.includes(onFailure)) {
      throw invalid(`onFailure must be one of ${ON_FAILURE.slice(1).join(", ")}`);
    }
    if (![clock, sleep].every((given) => given === undefined || typeof given === "function")) {
      throw invalid("clock and sleep must be functions, such as a ManualClock's now and advance");
    }
    this.#clock = clock;
    this.sleep = sleep;
    this.hasQueue = clock === undefined && sleep === undefined;
    this.config = config;
    // A file would remember the time of an injected clock.
    this.#handle = core.open(check.location(url ?? (clock && "memory:"), "the store"), config, {
      onFailure: ON_FAILURE.indexOf(onFailure),
      fallback: check.location(fallback, "fallback"),
      namespace: check.cStringIfGiven(namespace, "namespace"),
      create: Boolean(create),
      hasClock: clock !== undefined,
      nowUs: clock && this.#readClockUs(),
    });
    this.name = core.storeName(this.#handle);
  }

  /** The handle, for one operation. */
  ready() {
    if (this.#clock !== undefined) core.setClock(this.#handle, this.#readClockUs());
    if (this.#closing !== undefined) throw this.#closedError();
    return this.#handle;
  }

  /** Starts one of src/chores.c, and resolves to what `read` makes of its numbers and its list. */
  chore(name, { numbers = new BigUint64Array(1), ...rest } = {}, read = ([first]) => first) {
    const given = { name: check.cString(name), numbers, config: this.config, ...rest };
    const done = core.chore(this.ready(), given);
    return this.track(done.then((list) => read(Array.from(numbers, Number), list)));
  }

  /** Awaits an operation. `interrupt` is told if `signal` aborts, or the store is to close. */
  async track(operation, interrupt, signal) {
    const abort = () => interrupt(signal.reason);
    this.#inFlight.set(operation, interrupt);
    signal?.addEventListener("abort", abort);
    try {
      return await operation;
    } finally {
      this.#inFlight.delete(operation);
      signal?.removeEventListener("abort", abort);
    }
  }

  /** Ends the waits, lets what is in flight finish, and only then frees the handle. */
  close() {
    this.#closing ??= Promise.allSettled(this.#inFlight.keys()).then(() => {
      this.isClosed = true;
      core.close(this.#handle);
    });
    for (const interrupt of this.#inFlight.values()) interrupt?.(this.#closedError());
    return this.#closing;
  }

  #readClockUs() {
    const now = this.#clock();
    if (typeof now === "number" && now >= 0 && now <= 1e15) return Math.round(now * 1000);
    throw invalid("clock must return milliseconds from 0 up, as Date.now() does");
  }

  #closedError() {
    return failure("unavailable", `${this.name}: the limiter is closed`);
  }
}

module.exports = { Store };
