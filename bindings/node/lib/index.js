"use strict";
// index.d.ts describes all that is public.

const { ManualClock } = require("./clock.js");
const { Config } = require("./config.js");
const { core } = require("./core.js");
const { RefusedError } = require("./hold.js");
const { Limiter } = require("./limiter.js");
const { Limits } = require("./limits.js");

const { version } = core;

// Plain names, from which Node finds what `import` can name.
module.exports = { Config, Limiter, Limits, ManualClock, RefusedError, version };
