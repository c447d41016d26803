"use strict";
// Results, read from the rows that the addon has just written. src/figures.h has their layout.

const { core, failure } = require("./core.js");

const { figures } = core;
const [FLAGS, CAUSE, BINDING, BINDING_REQUEST, LIMIT, USED, REMAINING] = [0, 1, 2, 3, 4, 5, 6];
const [RETRY_AFTER, RESET_IN, MORE_IN, WAITED, DELAY, ROW_LENGTH] = [7, 8, 9, 10, 11, 12];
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

/** The result of one request under `terms`. `message` is that of the failure behind it, if any. */
function readResult(terms, message) {
  const result = readRow(0, message);
  if (terms.units.length > 1) {
    result.each = terms.units.map((_, rule) => readRow((1 + rule) * ROW_LENGTH, message));
  }
  return result;
}

/** The result of one of a call's requests. */
function resultOfPart(call, index) {
  const result = readResult(call.parts[index].terms, core.writeFigures(call, index));
  result.receipt = core.receipt(call, index);
  return result;
}

/** The result of a call whose requests pass together. Their receipts make one text. */
function resultOfCall(call) {
  const message = core.writeFigures(call);
  if (call.parts.length === 1) {
    const result = readResult(call.parts[0].terms, message);
    result.receipt = core.receipt(call, 0);
    return result;
  }
  const result = readRow(0, message);
  result.binding = figures[BINDING_REQUEST];
  result.each = call.parts.map((_, index) => resultOfPart(call, index));
  if (result.each[0]?.receipt !== undefined) {
    result.receipt = result.each.map((one) => one.receipt).join(",");
  }
  return result;
}

/** As in a take: the longest retry-after binds, else the least remaining of a real limit. */
function bindsMore(one, other) {
  if (one.retryAfter !== other.retryAfter) return one.retryAfter > other.retryAfter;
  return one.limit > 0 && (other.limit === 0 || one.remaining < other.remaining);
}

/** Joins the results of peeks at one request each. */
function joinResults(each) {
  if (each.length === 1) return each[0];
  const binding = each.reduce((best, one, index) => (bindsMore(one, each[best]) ? index : best), 0);
  return {
    ...each[binding],
    shadowRefused: each.some((one) => one.shadowRefused),
    degraded: each.some((one) => one.degraded),
    error: each.find((one) => one.degraded)?.error,
    binding,
    each,
  };
}

/** The other way: puts in the first row what header fields are made from. */
function writeResult(result, isJoined) {
  figures.fill(0, 0, ROW_LENGTH);
  figures[FLAGS] =
    result.accepted * ACCEPTED +
    result.degraded * DEGRADED +
    result.shadowRefused * SHADOW_REFUSED +
    result.blocked * BLOCKED +
    result.denied * DENIED;
  figures[BINDING] = isJoined ? result.each[result.binding].binding : result.binding;
  figures[BINDING_REQUEST] = isJoined ? result.binding : 0;
  figures[LIMIT] = result.limit;
  figures[USED] = result.used;
  figures[REMAINING] = result.remaining;
  figures[RETRY_AFTER] = result.retryAfter;
  figures[RESET_IN] = result.resetIn;
  figures[MORE_IN] = result.moreIn;
}

module.exports = { joinResults, readResult, resultOfCall, resultOfPart, writeResult };
