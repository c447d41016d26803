"use strict";
// From a caller's options to the actions that src/actions.c reads.

const { check, invalid } = require("./core.js");

const OPERATIONS = `TAKE BOOK PEEK GIVE_BACK SETTLE CHARGE RELEASE EXTEND FINISH
  CLEAR BLOCK UNBLOCK OBSERVE RESUME CANCEL`; // as ration_operation
const Operation = Object.fromEntries(OPERATIONS.split(/\s+/).map((name, value) => [name, value]));
const Flag = { FORCE: 1, RECEIPT: 4, HOLD: 8, OWN_WAIT: 16, IN_STEPS: 32 };
const NO_OPTIONS = Object.freeze({});

/** A number stands for { cost }. */
function optionsOf(given, known) {
  if (given === undefined) return NO_OPTIONS;
  return typeof given === "number" ? { cost: given } : check.options(given, known);
}

/** [unit, cost, ...]. The cost of the rules that count requests has no unit. */
function costsOf({ cost, costs = NO_OPTIONS }) {
  if (Object.prototype.toString.call(costs) !== "[object Object]") {
    throw invalid("costs must be a plain object, such as { tokens: 1200 }");
  }
  const all = cost === undefined ? [] : [undefined, check.count(cost, "cost")];
  for (const unit of Object.keys(costs)) {
    all.push(check.cString(unit, "a unit"), check.count(costs[unit], "each of costs"));
  }
  return all;
}

/** Where the caller adds `holdsLeases`, it is a HOLD if the group may have a lease. */
function taking(operation, options, flags = 0) {
  const { wait, receipt, force, signal } = options;
  if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
    throw invalid("signal must be an AbortSignal");
  }
  if (wait !== undefined) flags |= Flag.OWN_WAIT;
  if (receipt) flags |= Flag.RECEIPT;
  if (force) flags |= Flag.FORCE;
  const waitUs = wait === undefined ? 0 : check.duration(wait, "wait");
  return { operation, flags, costs: costsOf(options), waitUs, signal, holdsLeases: false };
}

function costing(operation, given) {
  return { operation, costs: costsOf(optionsOf(given, ["cost", "costs"])) };
}

function byReceipt(operation, receipt, given) {
  return { ...costing(operation, given), receipt: check.cString(receipt, "a receipt") };
}

module.exports = { Flag, Operation, byReceipt, costing, optionsOf, taking };
