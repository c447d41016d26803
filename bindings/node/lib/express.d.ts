import type { IncomingMessage, ServerResponse } from "node:http";

import type { Hold, Limiter, MiddlewareOptions, Result } from "./index.js";

export type RateLimitOptions<Request = any, Response = any> = MiddlewareOptions<Request, Response>;

/** Answers 429 in the application's place, under one rule or a Limiter's policies. */
export function rateLimit<Request = any, Response = any>(
  limits: string | Limiter,
  options?: RateLimitOptions<Request, Response>,
): (request: IncomingMessage, response: ServerResponse, next: (error?: unknown) => void) => void;

declare module "http" {
  interface IncomingMessage {
    /** What the last rateLimit() on the way here answered. */
    ration?: Result;
    /** The take of the last one that has a `cost` or a lease. */
    rationHold?: Hold;
  }
}
