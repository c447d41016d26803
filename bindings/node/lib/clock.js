"use strict";
// Real sleeps, and a clock for tests.

const { check } = require("./core.js");

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Sleeps by the user's `sleep`, or else for real and never too little, as a timer can. */
function sleepFor(duration, sleep, signal) {
  return new Promise((wake, reject) => {
    const end = performance.now() + duration;
    let timer;
    function wakeIfDue() {
      const left = end - performance.now();
      if (left > 0) timer = setTimeout(wakeIfDue, Math.min(Math.ceil(left), LONGEST_TIMER_MS));
      else wake();
    }
    signal.throwIfAborted();
    signal.onabort = () => {
      clearTimeout(timer);
      reject(signal.reason);
    };
    if (sleep) Promise.resolve(sleep(duration)).then(wake, reject);
    else wakeIfDue();
  });
}

function blockThread(duration) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, duration);
}

/** Moves only when it is told to. Its methods are bound, to be passed as `clock` and `sleep`. */
class ManualClock {
  #nowUs;

  constructor(now = 0) {
    this.#nowUs = check.duration(now, "the time");
  }

  now = () => this.#nowUs / 1000;

  advance = (duration) => {
    this.#nowUs += check.duration(duration);
  };
}

module.exports = { ManualClock, blockThread, sleepFor };
