"use strict";
// Prints the nanoseconds that one take costs. usage: contestants.js NAME DIRECTORY PACKAGE

const [name, directory, packagePath] = process.argv.slice(2);

const KEYS = Array.from({ length: 1000 }, (_, number) => `user:${number}`);
const LIMIT = 1000000000;
const RULE = `${LIMIT}/hour`;
const ROUNDS = 300;

// Each of these returns a round, which takes once from each key and returns how many passed.

function ours() {
  const { Limiter } = require(packagePath);
  const limiter = new Limiter(`${directory}/store`, { policies: { api: { limits: RULE } } });
  const prepared = KEYS.map((key) => limiter.limit(key, RULE));
  const count = (items, take) => () => items.reduce((sum, item) => sum + take(item).accepted, 0);
  return {
    rule: count(KEYS, (key) => limiter.limit(key, RULE).takeSync()),
    prepared: count(prepared, (limits) => limits.takeSync()),
    policy: count(KEYS, (key) => limiter.policy("api", key).takeSync()),
    async awaited() {
      let passed = 0;
      for (const key of KEYS) passed += (await limiter.limit(key, RULE).take()).accepted;
      return passed;
    },
  }[name];
}

function theirs() {
  const { RateLimiterMemory } = require("rate-limiter-flexible");
  const limiter = new RateLimiterMemory({ points: LIMIT, duration: 3600 });
  return async () => {
    let passed = 0;
    for (const key of KEYS) passed += (await limiter.consume(key)).remainingPoints > 0;
    return passed;
  };
}

async function measure(takeFromEach) {
  const start = process.hrtime.bigint();
  for (let i = 0; i < ROUNDS; i++) {
    if ((await takeFromEach()) !== KEYS.length) throw new Error(`${name} refused a take`);
  }
  return Number(process.hrtime.bigint() - start) / (ROUNDS * KEYS.length);
}

// The first run is for the compiler.
const round = name === "flexible" ? theirs() : ours();
measure(round)
  .then(() => measure(round))
  .then((ns) => console.log(ns.toFixed(2)));
