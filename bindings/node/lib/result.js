"use strict";
// Results, read from the rows that the addon has just written. src/figures.h has their layout.

const { core, failure } = require("./core.js");

const { figures } = core;
const [FLAGS, CAUSE, BINDING, LIMIT, USED, REMAINING, RETRY_AFTER] = [0, 1, 2, 3, 4, 5, 6];
const [RESET_IN, MORE_IN, WAITED, DELAY, EACH_COUNT, ROW_LENGTH] = [7, 8, 9, 10, 11, 12];
const [ACCEPTED, DEGRADED, SHADOW_REFUSED, BLOCKED, PENALIZED, DENIED] = [1, 2, 4, 8, 16, 32];
const NONE = Object.freeze([]);

function readRow(at, message) {
  const flags = figures[at + FLAGS];
  const cause = figures[at + CAUSE];
  return {
    accepted: (flags & ACCEPTED) !== 0,
    limit: figures[at + LIMIT],
    used: figures[at + USED],
    remaining: figures[at + REMAINING],
    retryAfter: figures[at + RETRY_AFTER],
    resetIn: figures[at + RESET_IN],
    moreIn: figures[at + MORE_IN],
    waited: figures[at + WAITED],
    delay: figures[at + DELAY],
    blocked: (flags & BLOCKED) !== 0,
    penalized: (flags & PENALIZED) !== 0,
    denied: (flags & DENIED) !== 0,
    shadowRefused: (flags & SHADOW_REFUSED) !== 0,
    degraded: (flags & DEGRADED) !== 0,
    error: cause === 0 ? undefined : failure(core.statusName(cause), message),
    receipt: undefined,
    binding: figures[at + BINDING],
    each: NONE,
  };
}

/** `message` is that of the failure behind the result, if any. */
function readResult(message) {
  if (figures[EACH_COUNT] === 0) return readRow(0, message);
  let next = 0;
  return (function read() {
    const at = ROW_LENGTH * next++;
    const result = readRow(at, message);
    for (let left = figures[at + EACH_COUNT]; left > 0; left--) {
      result.each = [...result.each, read()];
    }
    return result;
  })();
}

/** The other way, for what the header fields of one key's result are made from. */
function writeResult(result) {
  [result, ...result.each].forEach((one, index) => {
    const row = figures.subarray(index * ROW_LENGTH);
    row[FLAGS] =
      one.accepted * ACCEPTED +
      one.degraded * DEGRADED +
      one.blocked * BLOCKED +
      one.denied * DENIED;
    row.set([0, one.binding, one.limit, one.used, one.remaining], CAUSE);
    row.set([one.retryAfter, one.resetIn, one.moreIn], RETRY_AFTER);
  });
}

module.exports = { readResult, writeResult };
