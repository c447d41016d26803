"use strict";
// Policies, from a file or from code.

const { check, core, invalid } = require("./core.js");

const handles = new WeakMap();

/** The addon's side of a Config. */
function handleOf(config) {
  if (!handles.has(config)) throw invalid("this is not a Config");
  return handles.get(config);
}

function configOf(handle) {
  const config = Object.create(Config.prototype);
  handles.set(config, handle);
  return config;
}

function textOf(name, value) {
  if (Array.isArray(value)) return value.join(", ") || "none";
  if (["string", "number", "boolean"].includes(typeof value)) return String(value);
  throw invalid(`${name} must be a string, a number, a boolean or an array`);
}

/** Settings may be in camel case, as trustedProxies. A tier's name is the user's own. */
function nameInFile(name) {
  return name.replace(/^[^.]*/, (word) => word.replace(/[A-Z]/g, "_$&").toLowerCase());
}

/** [section, name, value, ...] */
function rowsOf(section, settings) {
  return Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => [section, nameInFile(name), textOf(name, value)]);
}

class Config {
  constructor(policies, sections = {}) {
    const { store = {}, server = {} } = check.options(sections, ["store", "server"]);
    if (typeof policies !== "object" || policies === null) {
      throw invalid('policies must be an object, such as { api: { limits: "100/min" } }');
    }
    const rows = Object.entries(policies).flatMap(([name, settings]) => {
      const found = typeof settings === "object" ? rowsOf(`policy ${name}`, settings ?? {}) : [];
      if (found.length > 0) return found;
      throw invalid(`policy ${JSON.stringify(name)} needs settings, such as { limits: "100/min" }`);
    });
    rows.push(...rowsOf("store", store), ...rowsOf("server", server));
    handles.set(this, core.makeConfig(rows.map((text) => check.cString(text, "a setting"))));
  }

  static load(path) {
    return configOf(core.loadConfig(check.location(path ?? null, "the path")));
  }

  static parse(text, name = "<text>") {
    const bytes = Buffer.from(check.text(text, "the text"));
    return configOf(core.parseConfig(bytes, check.cString(name, "the name")));
  }

  get policies() {
    return core.policies(handleOf(this));
  }

  get isStale() {
    return core.isStale(handleOf(this));
  }

  check() {
    return core.checkConfig(handleOf(this));
  }

  toString() {
    return core.formatConfig(handleOf(this));
  }
}

module.exports = { Config, handleOf };
