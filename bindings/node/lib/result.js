"use strict";
// Results, read from the rows that src/results.c has just written, in its order.

const { core } = require("./core.js");

const ROW_LENGTH = 16;
const NONE = Object.freeze([]);
const figures = new Float64Array(core.figures);

/** Durations are rounded up, so that a caller who waits that long has waited enough. */
const milliseconds = (microseconds) => Math.ceil(microseconds / 1000);

/** `error` is the failure behind a degraded result. `at` is where the row starts. */
function readResult(error, at = 0) {
  const eachCount = figures[at];
  const result = {
    accepted: figures[at + 1] === 1,
    limit: figures[at + 2],
    used: figures[at + 3],
    remaining: figures[at + 4],
    retryAfter: milliseconds(figures[at + 5]),
    resetIn: milliseconds(figures[at + 6]),
    moreIn: milliseconds(figures[at + 7]),
    waited: milliseconds(figures[at + 8]),
    delay: milliseconds(figures[at + 9]),
    blocked: figures[at + 10] === 1,
    penalized: figures[at + 11] === 1,
    denied: figures[at + 12] === 1,
    shadowRefused: figures[at + 13] === 1,
    degraded: figures[at + 14] === 1,
    error: figures[at + 14] === 1 ? error : undefined,
    receipt: undefined,
    binding: figures[at + 15],
    each: eachCount === 0 ? NONE : [],
  };
  // A joined result's members are each followed by their rules, which have no `each`.
  for (at += ROW_LENGTH; result.each.length < eachCount; at += ROW_LENGTH * (1 + figures[at])) {
    result.each.push(readResult(error, at));
  }
  return result;
}

/** The other way, for the header fields of one key's result. */
function writeResult(result, index) {
  const { accepted, degraded, binding, limit, remaining, retryAfter, resetIn, moreIn } = result;
  const row = [+accepted, +degraded, binding, limit, remaining, retryAfter, resetIn, moreIn];
  figures.set(row, index * ROW_LENGTH);
}

module.exports = { readResult, writeResult };
