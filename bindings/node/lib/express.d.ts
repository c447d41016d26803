import type { IncomingMessage, ServerResponse } from "node:http";

import type { Limiter, Location, RationError, Result } from "./index.js";

export interface RateLimitOptions {
  /** With a Limiter, applies this policy alone. With a rule, the name that it counts under. */
  policy?: string;
  /** Only with a rule. */
  store?: Location;
  /** Only with a rule: the networks whose X-Forwarded-For is believed, in place of loopback. */
  trustedProxies?: readonly string[];
  /** Is told of the store's failures, at most once a second, in place of standard error. */
  onError?: (error: RationError) => void;
}

/** Answers 429 in the application's place, under one rule for each client or a Limiter's policies. */
export function rateLimit(
  limits: string | Limiter,
  options?: RateLimitOptions,
): (request: IncomingMessage, response: ServerResponse, next: (error?: unknown) => void) => void;

declare module "http" {
  interface IncomingMessage {
    /** What the last rateLimit() on the way here answered. */
    ration?: Result;
  }
}
