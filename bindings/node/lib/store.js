"use strict";
// An open store: where each operation runs, how a take waits, and when the handle may close.

const { blockThread, startTimer } = require("./clock.js");
const { core, Mode, cLocation, failure, invalid } = require("./core.js");
const { readResult } = require("./result.js");

const ON_FAILURE = [undefined, "error", "accept", "refuse", "local"]; // as ration_on_failure

class Store {
  #handle;
  #clock;
  #sleep;
  #closing; // a promise, from the first close() on
  #inFlight = new Set(); // promises of the operations that use the handle
  #sleepers = new Set(); // functions that end a sleep with an error

  constructor(url, { onFailure, fallback, create = true, clock, sleep }) {
    if (!ON_FAILURE.includes(onFailure)) {
      throw invalid(`onFailure must be one of ${ON_FAILURE.slice(1).join(", ")}`);
    }
    if (![clock, sleep].every((given) => given === undefined || typeof given === "function")) {
      throw invalid("clock and sleep must be functions, such as a ManualClock's now and advance");
    }
    this.#clock = clock;
    this.#sleep = sleep;
    this.#handle = core.open(
      cLocation(url, "the store"),
      ON_FAILURE.indexOf(onFailure),
      cLocation(fallback, "fallback"),
      Boolean(create),
      clock && this.#readClockUs(),
    );
    this.name = core.storeName(this.#handle);
  }

  /** The result, or undefined if the take would have to wait for a lock or a server. */
  takeAtOnce(terms, key, cost) {
    const answer = core.takeAtOnce(this.#ready(), terms.memory, key, cost);
    return answer === undefined ? undefined : readResult(terms, answer);
  }

  askSync(operation, call) {
    return operation(this.#ready(), call, Mode.BLOCKING);
  }

  /** Tries on the loop, and starts a job only if there is a lock or a server to wait for. */
  async ask(operation, call) {
    const answer = operation(this.#ready(), call, Mode.AT_ONCE);
    return answer ?? this.start(operation, call, Mode.IN_JOB);
  }

  /** Starts one of the addon's jobs. */
  start(job, ...rest) {
    return this.#track(job(this.#ready(), ...rest));
  }

  takeSync(call) {
    let duration = this.askSync(core.step, call);
    try {
      for (; duration > 0; duration = this.askSync(core.step, call)) {
        if ((this.#sleep ?? blockThread)(duration) instanceof Promise) {
          throw invalid("takeSync() cannot await this limiter's sleep; use take()");
        }
      }
    } catch (error) {
      try {
        core.cancel(this.#handle, call, Mode.BLOCKING);
      } catch {
        // That only leaves the count too high, and must not hide the first error.
      }
      throw error;
    }
  }

  take(call, signal) {
    return this.#track(this.#takeInSteps(call, signal));
  }

  /** Ends the waits, lets what is in flight finish, and only then frees the handle. */
  close() {
    this.#closing ??= Promise.allSettled(this.#inFlight).then(() => core.close(this.#handle));
    for (const interrupt of this.#sleepers) interrupt(this.#closedError());
    return this.#closing;
  }

  async #takeInSteps(call, signal) {
    let duration = await this.ask(core.step, call);
    try {
      for (; duration > 0; duration = await this.ask(core.step, call)) {
        await this.#sleepUnlessInterrupted(duration, signal);
      }
    } catch (error) {
      // A failure here only leaves the count too high, and must not hide the first error.
      await Promise.allSettled([this.#cancel(call)]);
      throw error;
    }
  }

  /** It also runs while the store closes, which waits for it. */
  async #cancel(call) {
    this.#passClockOn();
    await core.cancel(this.#handle, call, Mode.IN_JOB);
  }

  async #sleepUnlessInterrupted(duration, signal) {
    signal?.throwIfAborted();
    if (this.#closing) throw this.#closedError();
    let interrupt, stopTimer;
    const abort = () => interrupt(signal.reason);
    try {
      await new Promise((wake, reject) => {
        interrupt = reject;
        this.#sleepers.add(interrupt);
        signal?.addEventListener("abort", abort);
        if (this.#sleep) Promise.resolve(this.#sleep(duration)).then(wake, reject);
        else stopTimer = startTimer(duration, wake);
      });
    } finally {
      stopTimer?.();
      signal?.removeEventListener("abort", abort);
      this.#sleepers.delete(interrupt);
    }
  }

  #track(promise) {
    this.#inFlight.add(promise);
    return promise.finally(() => this.#inFlight.delete(promise));
  }

  /** The handle, for one operation. */
  #ready() {
    this.#passClockOn();
    if (this.#closing !== undefined) throw this.#closedError();
    return this.#handle;
  }

  #passClockOn() {
    if (this.#clock !== undefined) core.setClock(this.#handle, this.#readClockUs());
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
