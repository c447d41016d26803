// rate-limiter-flexible over ioredis, one awaited consume() at a time. Prints the takes that it
// made, and the seconds that they took.
//
//     node flexible.js PORT KEYS SECONDS LIMIT
const Redis = require("ioredis");
const { RateLimiterRedis } = require("rate-limiter-flexible");

function throwUnlessRefusal(reason) {
  if (reason instanceof Error) throw reason;
}

async function main(port, keyCount, seconds, points) {
  const storeClient = new Redis(port, "127.0.0.1");
  const limiter = new RateLimiterRedis({ storeClient, points, duration: 3600 });
  const keys = Array.from({ length: keyCount }, (_, i) => `user:${i}`);

  async function work(forSeconds) {
    const started = performance.now();
    let takes = 0;
    while (performance.now() - started < forSeconds * 1000) {
      await limiter.consume(keys[takes++ % keyCount]).catch(throwUnlessRefusal);
    }
    return `${takes} ${(performance.now() - started) / 1000}`;
  }
  await work(0.5); // for the compiler
  console.log(await work(seconds));
  storeClient.disconnect();
}

main(...process.argv.slice(2).map(Number));
