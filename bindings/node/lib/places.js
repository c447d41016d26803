"use strict";
// Names that tell limits apart. Every worker finds the same ones, and so does the next deploy.

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const made = new Map(); // how many limits of each kind each file has made

function callerOf(callee) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: 10 });
    const trace = {};
    Error.captureStackTrace(trace, callee);
    const file = trace.stack.map((site) => site.getFileName()).find((f) => /^(file:|\/)/.test(f));
    return file?.startsWith("file:") ? fileURLToPath(file) : (file ?? path.resolve("-"));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

function packageNameIn(directory) {
  try {
    return JSON.parse(fs.readFileSync(`${directory}/package.json`, "utf8").trim()).name;
  } catch {
    return undefined;
  }
}

/** Who called `callee`. A library's code is that of the application that installed it. */
function originOf(callee) {
  const file = callerOf(callee);
  for (let home = file.replace(/\/node_modules\/.*/s, "/-"); home !== "/"; ) {
    home = path.dirname(home);
    const application = packageNameIn(home);
    if (application) return { application, file: path.relative(home, file) };
  }
  return { application: file, file: "" };
}

/** How many limits of this kind the same file has made before. */
function countOff({ application, file }, kind) {
  const key = JSON.stringify([application, file, kind]);
  made.set(key, (made.get(key) ?? 0) + 1);
  return made.get(key) - 1;
}

module.exports = { countOff, originOf };
