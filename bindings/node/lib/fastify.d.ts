import type { FastifyReply, FastifyRequest } from "fastify";

import type { Hold, Limiter, MiddlewareOptions, Result } from "./index.js";

export type RateLimitOptions = MiddlewareOptions<FastifyRequest, FastifyReply>;

/** An onRequest or preHandler hook that answers 429, under one rule or a Limiter's policies. */
export function rateLimit(
  limits: string | Limiter,
  options?: RateLimitOptions,
): (request: FastifyRequest, reply: FastifyReply, done: (error?: Error) => void) => void;

declare module "fastify" {
  interface FastifyRequest {
    /** What the last rateLimit() on the way here answered. */
    ration?: Result;
    /** The take of the last one that has a `cost` or a lease. */
    rationHold?: Hold;
  }
}
