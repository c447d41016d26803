// Only checked, by tsc: the declarations fit real use, and refuse mistakes.
import express from "express";
import { rateLimit as theirs } from "express-rate-limit";
import Fastify from "fastify";
import { Config, Limiter, ManualClock, RefusedError, type Result } from "ration";
import { rateLimit } from "ration/express";
import { RationStore } from "ration/express-rate-limit";
import { rateLimit as hook } from "ration/fastify";

const clock = new ManualClock();
const policies = new Config({ api: { limits: ["2/s", "9/h"], shadow: true } });
const limiter = new Limiter({ policies, clock: clock.now, sleep: clock.advance });
const limits = limiter.limit("alice", "100/min").and(limiter.policy("api", Buffer.from("bob")));

export const result: Result = await limits.take({ wait: "5s", signal: AbortSignal.timeout(9) });
export const length: number = await limits.paced(async (text: string) => text.length)("text");
export const held: boolean = await limits.hold((hold) => hold.settle({ costs: { tokens: 3 } }));
export const batch: Result[] = await limiter.takeBatch([limits, [limits, 2]]);
export const waitOf = (error: unknown) => error instanceof RefusedError && error.result.retryAfter;

express()
  .use(rateLimit("100/min", { trustedProxies: ["10.0.0.0/8"] }))
  .post("/", rateLimit("5/min", { key: (request: express.Request) => request.get("user") }))
  .put("/", rateLimit("5/min", { onRefused: (_, response) => response.json({}) }))
  .use(theirs({ limit: 5, store: new RationStore({ prefix: "site" }) }))
  .get("/", rateLimit(limiter), (request, response) => {
    limiter.match({ target: request.url, peer: "::1", headers: request.headers });
    response.json(request.ration?.remaining);
  });

Fastify()
  .addHook("onRequest", hook(limiter, { skip: (request) => request.url === "/health" }))
  .post("/", { preHandler: hook("9 tokens/s", { cost: () => ({ tokens: 3 }) }) }, async (request) => {
    const response = new Headers();
    await limits.observe(429, response);
    return request.rationHold?.charge({ costs: { tokens: 1 } });
  });

// @ts-expect-error Nothing can abort a thread that is blocked.
limits.takeSync({ signal: AbortSignal.abort() });
// @ts-expect-error A key is text or bytes.
limiter.limit(7, "1/s");
