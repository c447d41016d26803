"use strict";
// Real sleeps, and a clock for tests.

const { microseconds } = require("./core.js");

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls `wake` after `duration` and never before, as a timer can. Returns what cancels it. */
function startTimer(duration, wake) {
  const end = performance.now() + duration;
  let timer;
  function check() {
    const left = end - performance.now();
    if (left > 0) timer = setTimeout(check, Math.min(Math.ceil(left), LONGEST_TIMER_MS));
    else wake();
  }
  timer = setTimeout(check, Math.min(duration, LONGEST_TIMER_MS));
  return () => clearTimeout(timer);
}

function blockThread(duration) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, duration);
}

/** Moves only when it is told to. Its methods are bound, to be passed as `clock` and `sleep`. */
class ManualClock {
  #nowUs;

  constructor(now = 0) {
    this.#nowUs = microseconds(now, "the time");
  }

  now = () => this.#nowUs / 1000;

  advance = (duration) => {
    this.#nowUs += microseconds(duration, "a duration");
  };
}

module.exports = { ManualClock, blockThread, startTimer };
