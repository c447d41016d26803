"use strict";
// An open store: where its operations run, and when the handle may close.

const { core, cLocation, cStringIfGiven, failure, invalid } = require("./core.js");
const { readResult } = require("./result.js");

const ON_FAILURE = [undefined, "error", "accept", "refuse", "local"]; // as ration_on_failure

/** The stores whose queues have groups. An idle one is left to the garbage collector. */
const busy = new Set();

class Store {
  handle;
  config; // the addon's, which has to outlive the groups
  sleep;
  hasQueue; // The library's threads keep real time.
  #clock;
  #closing; // a promise, from the first close() on
  #inFlight = new Map(); // the promise of each operation, and what cuts its wait short
  #queued = new Map(); // by slot, what to call when the group comes back
  #freeSlots = [];
  #slotCount = 0;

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
    this.handle = core.open(
      // A file would remember the time of an injected clock.
      cLocation(url ?? (clock && "memory:"), "the store"),
      ON_FAILURE.indexOf(onFailure),
      cLocation(fallback, "fallback"),
      Boolean(create),
      clock && this.#readClockUs(),
      cStringIfGiven(namespace, "namespace"),
      config,
    );
    this.name = core.storeName(this.handle);
  }

  /** The result, or undefined if the take would have to wait for a lock or a server. */
  takeAtOnce(terms, key, cost) {
    const answer = core.takeAtOnce(this.ready(), terms.memory, key, cost);
    return answer === undefined ? undefined : readResult(answer);
  }

  /** Starts one of the addon's jobs. */
  start(job, ...rest) {
    return this.track(job(this.ready(), ...rest));
  }

  /** Calls `make` to put a group in a free slot, and returns that. */
  fillSlot(make, source) {
    if (this.#freeSlots.length === 0) this.#freeSlots.push(this.#slotCount++);
    const slot = this.#freeSlots.pop();
    try {
      make(this.ready(), slot, source);
    } catch (error) {
      this.#freeSlots.push(slot);
      throw error;
    }
    return slot;
  }

  freeSlot(slot) {
    core.freeGroup(this.handle, slot);
    this.#freeSlots.push(slot);
  }

  /** Undefined if the operation is over already, and otherwise a promise of that. */
  submit(slot, action) {
    if (core.submit(this.ready(), slot, action, Store.#wake)) return undefined;
    busy.add(this);
    return new Promise((resolve) => this.#queued.set(slot, resolve));
  }

  cancel(slot) {
    if (this.#queued.has(slot)) core.cancel(this.handle, slot);
  }

  track(promise, interrupt) {
    this.#inFlight.set(promise, interrupt);
    return promise.finally(() => this.#inFlight.delete(promise));
  }

  /** Ends the waits, lets what is in flight finish, and only then frees the handle. */
  close() {
    this.#closing ??= Promise.allSettled(this.#inFlight.keys()).then(() => core.close(this.handle));
    for (const interrupt of this.#inFlight.values()) interrupt?.(this.#closedError());
    return this.#closing;
  }

  /** The handle, for one operation. */
  ready() {
    if (this.#clock !== undefined) core.setClock(this.handle, this.#readClockUs());
    if (this.#closing !== undefined) throw this.#closedError();
    return this.handle;
  }

  static #wake() {
    for (const store of busy) {
      for (let slot; (slot = core.next(store.handle)) !== undefined; store.#queued.delete(slot)) {
        store.#queued.get(slot)();
      }
      if (store.#queued.size === 0 && busy.delete(store)) core.rest(store.handle);
    }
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
