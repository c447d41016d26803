"use strict";
// One of the library's groups, which does one thing at a time and has to be freed.

const { Flag, Operation } = require("./actions.js");
const { blockThread, sleepFor } = require("./clock.js");
const { core, invalid } = require("./core.js");
const { readResult } = require("./result.js");

const RESUME = { operation: Operation.RESUME };
const CANCEL = { operation: Operation.CANCEL };

/** An operation's outcome is what src/groups.c describes, and the group's `result`. */
class Group {
  store;
  source; // which keeps its policies alive
  #address;
  #isQueued = false;

  /** `source` is an array of parts, each {terms, key}, or an HTTP request from describe(). */
  constructor(store, source) {
    const make = Array.isArray(source) ? core.joinGroup : core.matchGroup;
    this.store = store;
    this.source = source;
    this.#address = make(store.ready(), source);
  }

  /** For the addon. It is undefined while the queue has the group, and once that is freed. */
  get handle() {
    return this.#isQueued || this.store.isClosed ? undefined : this.#address;
  }

  free() {
    if (this.handle) core.freeGroup(this.handle);
    this.#address = undefined;
  }

  outcome() {
    const outcome = core.outcome(this.handle);
    outcome.result = readResult(outcome.error);
    outcome.result.receipt = outcome.receipt;
    return outcome;
  }

  /** The header fields for its take, and for those of the groups that the request met before. */
  headers(earlier = []) {
    const handles = [...earlier, this].map(({ handle }) => handle).filter(Boolean);
    return core.groupHeaders(this.source.config ?? this.store.config, handles);
  }

  runSync(action) {
    let outcome = this.#step(action);
    try {
      for (; outcome.sleep; outcome = this.#step(RESUME)) {
        if ((this.store.sleep ?? blockThread)(outcome.sleep) instanceof Promise) {
          throw invalid("takeSync() cannot await this limiter's sleep; use take()");
        }
      }
    } finally {
      if (outcome.sleep) core.run(this.handle, CANCEL);
    }
    return outcome;
  }

  /** Returns the outcome, or a promise of it if that takes time. `caller` may have a `signal`. */
  run(action, caller = action) {
    const { store } = this;
    action.signal?.throwIfAborted();
    if (!store.hasQueue) {
      const first = this.#step(action);
      if (!first.sleep) return first;
      const stop = new AbortController();
      return store.track(this.#stepOn(first, stop.signal), (why) => stop.abort(why), caller.signal);
    }
    store.ready();
    const back = core.run(this.handle, action, true);
    if (back === true) return this.outcome();
    let reason;
    const cancel = (why) => {
      reason ??= why;
      core.cancel(this.#address);
    };
    this.#isQueued = true;
    const concluded = back.then(() => {
      this.#isQueued = false;
      const outcome = this.outcome();
      if (outcome.cancelled) throw reason;
      return outcome;
    });
    return store.track(concluded, cancel, caller.signal);
  }

  async #stepOn(outcome, signal) {
    try {
      for (; outcome.sleep; outcome = this.#step(RESUME)) {
        await sleepFor(outcome.sleep, this.store.sleep, signal);
      }
    } finally {
      // This also runs while the store closes. A failure only leaves the count too high.
      if (outcome.sleep) core.run(this.handle, CANCEL);
    }
    return outcome;
  }

  /** On this thread. A store with a time of its own leaves the sleeps to the caller. */
  #step(action) {
    const steps = this.store.hasQueue ? 0 : Flag.IN_STEPS;
    this.store.ready();
    core.run(this.handle, { ...action, flags: action.flags | steps });
    return this.outcome();
  }

  /** These call `work` with the group, and then free it. */
  useSync(work) {
    try {
      return work(this);
    } finally {
      this.free();
    }
  }

  async use(work) {
    try {
      return await work(this);
    } finally {
      this.free();
    }
  }
}

module.exports = { Group };
