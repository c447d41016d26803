"use strict";
// The addon, and the checks that every value passes on its way there: C trusts their types.

const { fileURLToPath } = require("node:url");

const core = require("../ration.node");

const MAX_DURATION_US = 2147483647e6;

const failure = (code, message, Type = Error) => Object.assign(new Type(message), { code });
const invalid = (message, Type = TypeError) => failure("invalid", message, Type);

/** The error for a value of the wrong kind. */
function mustBe(what, expected, value) {
  const kind = value === null || typeof value === "number" ? value : typeof value;
  return invalid(`${what} must be ${expected}, not ${kind}`);
}

/** Each returns its value in the form that the addon reads, or throws. */
const check = {
  text(text, what) {
    if (typeof text === "string") return text;
    throw mustBe(what, "a string", text);
  },

  cString(text, what) {
    if (check.text(text, what).includes("\0")) throw invalid(`${what} must not hold a NUL`);
    return Buffer.from(`${text}\0`);
  },

  cStringIfGiven: (text, what) => (text === undefined ? undefined : check.cString(text, what)),

  /** A path or a store's URL, which may be a URL object. */
  location(location, what) {
    if (!(location instanceof URL)) return check.cStringIfGiven(location, what);
    const isPath = location.protocol === "file:" && location.search === "";
    return check.cString(isPath ? fileURLToPath(location) : location.href, what);
  },

  /** Bytes are copied, so that the caller can go on using their buffer. */
  key(key) {
    if (typeof key === "string") return key;
    if (key instanceof Uint8Array) return Buffer.from(key);
    throw mustBe("a key", "a string or a Uint8Array", key);
  },

  count(count, what) {
    if (Number.isSafeInteger(count) && count >= 0) return count;
    throw mustBe(what, "a whole number from 0 up", count);
  },

  /** Microseconds, from milliseconds or from text such as "1.5s". */
  duration(duration, what = "the duration") {
    if (typeof duration === "string") return core.parseDuration(check.cString(duration, what));
    if (duration === Infinity) return MAX_DURATION_US;
    if (typeof duration === "number" && duration >= 0) {
      return Math.min(Math.round(duration * 1000), 2 ** 62); // C would read Infinity as 0.
    }
    throw mustBe(what, 'milliseconds or text such as "5s"', duration);
  },

  /** A misspelt option would otherwise change a limit in silence. */
  options(options, known) {
    if (typeof options !== "object" || !options) throw mustBe("options", "an object", options);
    for (const name in options) {
      if (!known.includes(name)) {
        throw invalid(`there is no option ${JSON.stringify(name)}; use ${known.join(", ")}`);
      }
    }
    return options;
  },

  /** Node gives the bytes of a header field as Latin-1 text. */
  field: (text) =>
    Buffer.from(typeof text === "number" ? `${text}` : check.text(text, "a field"), "latin1"),

  /** [name, value, ...], from rawHeaders, from pairs as in a Headers, or from an object. */
  fields(headers) {
    if (typeof headers !== "object" || !headers) throw mustBe("headers", "an object", headers);
    if (typeof headers[0] === "string") return headers.map(check.field);
    return [...(Symbol.iterator in headers ? headers : Object.entries(headers))]
      .flatMap(([name, values]) => [values ?? []].flat().flatMap((value) => [name, value]))
      .map(check.field);
  },
};

module.exports = { check, core, failure, invalid };
