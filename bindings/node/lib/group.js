"use strict";
// One of the library's groups, which does one thing at a time and has to be freed.

const { Flag, Operation } = require("./actions.js");
const { blockThread, sleepFor } = require("./clock.js");
const { core, invalid } = require("./core.js");
const { readResult } = require("./result.js");

const inSteps = (action) => ({ ...action, flags: action.flags | Flag.IN_STEPS });
const RESUME = { operation: Operation.RESUME };

/** An operation's outcome is what src/groups.c describes, and the group's `result`. */
class Group {
  store;
  slot;
  isRunning = false; // so that nothing of it may be read
  source; // which keeps its policies alive

  /** `source` is an array of parts, each {terms, key}, or an HTTP request from describe(). */
  constructor(store, source) {
    this.store = store;
    this.source = source;
    this.slot = store.fillSlot(Array.isArray(source) ? core.newGroup : core.matchGroup, source);
  }

  free() {
    if (this.slot !== undefined) this.store.freeSlot(this.slot);
    this.slot = undefined;
  }

  outcome() {
    const outcome = core.outcome(this.store.handle, this.slot);
    outcome.result = readResult(outcome.message);
    outcome.result.receipt = outcome.receipt;
    return outcome;
  }

  /** The header fields for its take, and for those of the groups that the request met before. */
  headers(earlier = []) {
    const names = [];
    for (const { store, slot } of [...earlier, this]) {
      if (slot !== undefined) names.push(store.handle, slot);
    }
    return core.groupHeaders(this.source.config ?? this.store.config, names);
  }

  runSync(action) {
    if (this.store.hasQueue) return this.#step(action);
    let outcome = this.#step(inSteps(action));
    try {
      for (; outcome.sleep; outcome = this.#step(RESUME)) {
        if ((this.store.sleep ?? blockThread)(outcome.sleep) instanceof Promise) {
          throw invalid("takeSync() cannot await this limiter's sleep; use take()");
        }
      }
    } finally {
      if (outcome.sleep) this.#cancel();
    }
    return outcome;
  }

  /** Returns the outcome, or a promise of it if that takes time. `caller` may have a `signal`. */
  run(action, caller = action) {
    const { store, slot } = this;
    action.signal?.throwIfAborted();
    if (!store.hasQueue) {
      const first = this.#step(inSteps(action));
      const stop = new AbortController();
      if (!first.sleep) return first;
      return this.#wait(this.#stepOn(first, stop.signal), caller, (why) => stop.abort(why));
    }
    const over = store.submit(slot, action);
    if (over === undefined) return this.outcome();
    let reason;
    this.isRunning = true;
    const concluded = over.then(() => {
      this.isRunning = false;
      const outcome = this.outcome();
      if (outcome.cancelled) throw reason;
      return outcome;
    });
    return this.#wait(concluded, caller, (why) => {
      reason ??= why;
      store.cancel(slot);
    });
  }

  /** `interrupt` is told if the signal aborts or the store closes. */
  #wait(outcome, { signal }, interrupt) {
    const tracked = this.store.track(outcome, interrupt);
    if (signal === undefined) return tracked;
    const abort = () => interrupt(signal.reason);
    signal.addEventListener("abort", abort);
    return tracked.finally(() => signal.removeEventListener("abort", abort));
  }

  async #stepOn(outcome, signal) {
    try {
      for (; outcome.sleep; outcome = this.#step(RESUME)) {
        await sleepFor(outcome.sleep, this.store.sleep, signal);
      }
    } finally {
      if (outcome.sleep) this.#cancel();
    }
    return outcome;
  }

  #step(action) {
    core.run(this.store.ready(), this.slot, action);
    return this.outcome();
  }

  /** It also runs while the store closes. A failure only leaves the count too high. */
  #cancel() {
    core.run(this.store.handle, this.slot, { operation: Operation.CANCEL });
  }
}

/** Calls `use` with a group that lives for as long as it runs. */
function withGroupSync(store, source, use) {
  const group = new Group(store, source);
  try {
    return use(group);
  } finally {
    group.free();
  }
}

async function withGroup(store, source, use) {
  const group = new Group(store, source);
  try {
    return await use(group);
  } finally {
    group.free();
  }
}

module.exports = { Group, withGroup, withGroupSync };
