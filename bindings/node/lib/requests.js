"use strict";
// From parts, each {terms, key}, and a caller's options to the requests of core.newCall().

const { cString, checkCount, checkText, invalid, microseconds } = require("./core.js");

const UNCHANGED = -1; // RATION_UNCHANGED

const hasLease = ({ terms }) => terms.leaseUs > 0;

/** Terms without rules are an `unlimited` or a `deny` tier, whose policy may have any unit. */
function checkUnits(parts, costs) {
  if (typeof costs !== "object" || costs === null) {
    throw invalid("costs must be an object, such as { tokens: 1200 }");
  }
  for (const unit of Object.keys(costs)) {
    const counts = ({ terms }) => terms.units.length === 0 || terms.units.includes(unit);
    if (unit === "" || (parts.length > 0 && !parts.some(counts))) {
      throw invalid(`costs names the unit ${JSON.stringify(unit)}, which no rule counts`);
    }
  }
}

/** A cost for each rule. A unit that is not named gets `otherwise`, without which it is an error. */
function costsOf(terms, cost, costs, otherwise) {
  return terms.units.map((unit) => {
    if (unit === "") return cost;
    if (Object.hasOwn(costs, unit)) return checkCount(costs[unit], `the cost in ${unit}`);
    if (otherwise !== undefined) return otherwise;
    throw invalid(`a rule counts ${unit}; add costs: { ${unit}: ... }`);
  });
}

/** For a peek, or a give-back by cost. */
function withCosts(parts, { cost = 1, costs }) {
  checkCount(cost, "cost");
  if (costs !== undefined) checkUnits(parts, costs);
  return parts.map(({ terms, key }) => {
    const hasUnit = terms.units.some((unit) => unit !== "");
    return { terms, key, cost, costs: hasUnit ? costsOf(terms, cost, costs ?? {}) : undefined };
  });
}

function forTake(parts, options) {
  const { wait, receipt, force } = options;
  const waitUs = wait === undefined ? undefined : microseconds(wait, "wait");
  const extra = { waitUs, force: Boolean(force) };
  if (receipt || parts.some(hasLease)) extra.receipt = true;
  return withCosts(parts, options).map((request) => Object.assign(request, extra));
}

function withReceipt(parts, receipt) {
  const receipts = checkText(receipt, "a receipt").split(",");
  if (parts.length > 0 && receipts.length !== parts.length) {
    throw invalid(`this is a receipt for ${receipts.length} joined limits, not ${parts.length}`);
  }
  return parts.map(({ terms, key }, index) => ({
    terms,
    key,
    cost: 1,
    receipt: cString(receipts[index], "a receipt"),
  }));
}

function forSettling(parts, receipt, { cost, costs = {} }) {
  checkUnits(parts, costs);
  if (cost === undefined && Object.keys(costs).length === 0) {
    throw invalid("settle() needs the real cost, as cost or costs");
  }
  const plain = cost === undefined ? UNCHANGED : checkCount(cost, "cost");
  return withReceipt(parts, receipt).map((request) => ({
    ...request,
    costs: costsOf(request.terms, plain, costs, UNCHANGED),
  }));
}

/** Joined limits need not all have leases. If none has, the library says so. */
function forLeases(parts, receipt) {
  const requests = withReceipt(parts, receipt);
  return requests.some(hasLease) ? requests.filter(hasLease) : requests;
}

module.exports = { forLeases, forSettling, forTake, hasLease, withCosts, withReceipt };
