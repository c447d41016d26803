"use strict";
// From a caller's options to the actions that src/actions.c reads.

const { cString, checkCount, checkOptions, invalid, microseconds } = require("./core.js");

/** ration_operation, in its order. */
const Operation = Object.fromEntries(
  `TAKE BOOK PEEK GIVE_BACK SETTLE CHARGE RELEASE EXTEND FINISH
   CLEAR BLOCK UNBLOCK OBSERVE RESUME CANCEL`
    .split(/\s+/)
    .map((name, index) => [name, index]),
);
const Flag = { FORCE: 1, RECEIPT: 4, HOLD: 8, OWN_WAIT: 16, IN_STEPS: 32 };

const COST_OPTIONS = ["cost", "costs"];
const NO_OPTIONS = Object.freeze({});

/** A number stands for { cost }. */
function optionsOf(given, known) {
  if (given === undefined) return NO_OPTIONS;
  return typeof given === "number" ? { cost: given } : checkOptions(given, known);
}

/** [unit, cost, ...]. The cost of the rules that count requests has no unit. */
function costsOf({ cost, costs = NO_OPTIONS }) {
  if (Object.prototype.toString.call(costs) !== "[object Object]") {
    throw invalid("costs must be a plain object, such as { tokens: 1200 }");
  }
  const all = cost === undefined ? [] : [undefined, checkCount(cost, "cost")];
  for (const unit of Object.keys(costs)) {
    all.push(cString(unit, "a unit"), checkCount(costs[unit], "each of costs"));
  }
  return all;
}

function taking(operation, options, flags = 0) {
  const { wait, receipt, force, signal } = options;
  if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
    throw invalid("signal must be an AbortSignal");
  }
  if (wait !== undefined) flags |= Flag.OWN_WAIT;
  if (receipt) flags |= Flag.RECEIPT;
  if (force) flags |= Flag.FORCE;
  const durationUs = wait === undefined ? 0 : microseconds(wait, "wait");
  return { operation, flags, costs: costsOf(options), durationUs, signal, holdsLeases: false };
}

const costing = (operation, given) => ({
  operation,
  costs: costsOf(optionsOf(given, COST_OPTIONS)),
});

const byReceipt = (action, receipt) => ({ ...action, receipt: cString(receipt, "a receipt") });

module.exports = { COST_OPTIONS, Flag, Operation, byReceipt, costing, optionsOf, taking };
