"use strict";
// The addon, and the checks that every value passes on its way there: C trusts their types.

const { fileURLToPath } = require("node:url");

const core = require("../ration.node");

const MAX_DURATION_US = 2147483647e6;

function failure(code, message, Type = Error) {
  return Object.assign(new Type(message), { code });
}

function invalid(message, Type = TypeError) {
  return failure("invalid", message, Type);
}

function kindOf(value) {
  return value === null || typeof value === "number" ? String(value) : typeof value;
}

function checkText(text, what) {
  if (typeof text !== "string") throw invalid(`${what} must be a string, not ${kindOf(text)}`);
  return text;
}

function cString(text, what, encoding = "utf8") {
  if (checkText(text, what).includes("\0")) throw invalid(`${what} must not hold a NUL`);
  return Buffer.from(`${text}\0`, encoding);
}

function cStringIfGiven(text, what, encoding) {
  return text === undefined ? undefined : cString(text, what, encoding);
}

/** A path or a store's URL, which may be a URL object. */
function cLocation(location, what) {
  if (!(location instanceof URL)) return cStringIfGiven(location, what);
  const isPath = location.protocol === "file:" && location.search === "";
  return cString(isPath ? fileURLToPath(location) : location.href, what);
}

/** Bytes are copied, so that the caller can go on using their buffer. */
function checkKey(key) {
  if (typeof key === "string") return key;
  if (key instanceof Uint8Array) return Buffer.from(key);
  throw invalid(`a key must be a string or a Uint8Array, not ${kindOf(key)}`);
}

function checkCount(count, what) {
  if (Number.isSafeInteger(count) && count >= 0) return count;
  throw invalid(`${what} must be a whole number from 0 up, not ${kindOf(count)}`);
}

/** From milliseconds, or from text such as "1.5s". */
function microseconds(duration, what) {
  if (typeof duration === "string") return core.parseDuration(cString(duration, what));
  if (duration === Infinity) return MAX_DURATION_US;
  if (typeof duration === "number" && duration >= 0) return Math.round(duration * 1000);
  throw invalid(`${what} must be milliseconds or text such as "5s", not ${kindOf(duration)}`);
}

/** A misspelt option would otherwise change a limit in silence. */
function checkOptions(options, known) {
  if (typeof options !== "object" || options === null) {
    throw invalid(`options must be an object, not ${kindOf(options)}`);
  }
  for (const name in options) {
    if (!known.includes(name)) {
      throw invalid(`there is no option ${JSON.stringify(name)}; use ${known.join(", ")}`);
    }
  }
  return options;
}

/** Node gives the bytes of a header field as Latin-1 text. */
function fieldBytes(text) {
  return Buffer.from(typeof text === "number" ? `${text}` : checkText(text, "a field"), "latin1");
}

/** [name, value, ...], from rawHeaders, from pairs as in a Headers, or from an object. */
function fieldsOf(headers) {
  if (typeof headers !== "object" || headers === null) {
    throw invalid(`headers must be an object, not ${kindOf(headers)}`);
  }
  if (typeof headers[0] === "string") return headers.map(fieldBytes);
  return [...(Symbol.iterator in headers ? headers : Object.entries(headers))]
    .flatMap(([name, values]) => [values ?? []].flat().flatMap((value) => [name, value]))
    .map(fieldBytes);
}

module.exports = {
  core,
  cLocation,
  cString,
  cStringIfGiven,
  checkCount,
  checkKey,
  checkOptions,
  checkText,
  failure,
  fieldBytes,
  fieldsOf,
  invalid,
  microseconds,
};
