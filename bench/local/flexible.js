// The work of takes.c with 1,000 keys, on rate-limiter-flexible in memory.
// Prints nanoseconds per take, from a second run, once the code has been compiled.
const { RateLimiterMemory } = require("rate-limiter-flexible");

const limiter = new RateLimiterMemory({ points: 2000000000, duration: 3600 });
const picks = Array.from(
  { length: 1 << 14 },
  () => "user:" + String(Math.floor(Math.random() * 1000)).padStart(12, "0"),
);

async function run() {
  const started = process.hrtime.bigint();
  let takes = 0;
  for (; process.hrtime.bigint() - started < 500000000n; takes += picks.length) {
    for (const key of picks) await limiter.consume(key);
  }
  return Number(process.hrtime.bigint() - started) / takes;
}

run().then(run).then((time) => console.log(time.toFixed(2)));
