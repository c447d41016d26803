"use strict";
// From parts, each {terms, key}, and a caller's options to the requests of core.newCall().

const { cString, checkCount, checkText, invalid, microseconds } = require("./core.js");

const UNCHANGED = -1; // RATION_UNCHANGED

const hasLease = ({ terms }) => terms.leaseUs > 0;

/**
 * Returns a Map from each unit, in lower case, to its cost. Terms without rules are an `unlimited`
 * or a `deny` tier, whose policy may have any unit.
 */
function readCosts(parts, costs = {}) {
  if (Object.prototype.toString.call(costs) !== "[object Object]") {
    throw invalid("costs must be a plain object, such as { tokens: 1200 }");
  }
  const named = new Map();
  for (const [name, cost] of Object.entries(costs)) {
    const unit = name.toLowerCase();
    const counts = ({ terms }) => terms.units.length === 0 || terms.units.includes(unit);
    if (unit === "" || (parts.length > 0 && !parts.some(counts))) {
      throw invalid(`costs names the unit ${JSON.stringify(name)}, which no rule counts`);
    }
    if (named.has(unit)) throw invalid(`costs names the unit ${JSON.stringify(unit)} twice`);
    named.set(unit, checkCount(cost, "each of costs"));
  }
  return named;
}

/** A cost for each rule. A unit that is not named gets `otherwise`, without which it is an error. */
function costsOf(terms, cost, named, otherwise) {
  return terms.units.map((unit) => {
    if (unit === "") return cost;
    if (named.has(unit)) return named.get(unit);
    if (otherwise !== undefined) return otherwise;
    throw invalid(`a rule counts ${unit}; add costs: { ${unit}: ... }`);
  });
}

/** For a peek, or a give-back by cost. */
function withCosts(parts, { cost = 1, costs }) {
  checkCount(cost, "cost");
  const named = readCosts(parts, costs);
  return parts.map(({ terms, key }) => {
    const hasUnit = terms.units.some((unit) => unit !== "");
    return { terms, key, cost, costs: hasUnit ? costsOf(terms, cost, named) : undefined };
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

function forSettling(parts, receipt, { cost, costs }) {
  const named = readCosts(parts, costs);
  if (cost === undefined && named.size === 0) {
    throw invalid("settle() needs the real cost, as cost or costs");
  }
  const onlyUnits = ({ terms }) => terms.units.length > 0 && !terms.units.includes("");
  if (named.size === 0 && parts.length > 0 && parts.every(onlyUnits)) {
    throw invalid(`every rule has a unit; settle with costs: { ${parts[0].terms.units[0]}: ... }`);
  }
  const plain = cost === undefined ? UNCHANGED : checkCount(cost, "cost");
  return withReceipt(parts, receipt).map((request) => ({
    ...request,
    costs: costsOf(request.terms, plain, named, UNCHANGED),
  }));
}

/** Joined limits need not all have leases. If none has, the library says so. */
function forLeases(parts, receipt) {
  const requests = withReceipt(parts, receipt);
  return requests.some(hasLease) ? requests.filter(hasLease) : requests;
}

module.exports = { forLeases, forSettling, forTake, hasLease, withCosts, withReceipt };
