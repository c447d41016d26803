import type { LimiterOptions } from "./index.js";

export interface RationStoreOptions extends Pick<
  LimiterOptions,
  "store" | "namespace" | "onFailure" | "fallback" | "clock"
> {
  /** Stores with the same prefix and window share their counts. By default each has its own. */
  prefix?: string;
}

export interface Hits {
  totalHits: number;
  resetTime: Date;
}

/** For the `store` option of express-rate-limit. */
export class RationStore {
  constructor(options?: RationStoreOptions);
  readonly localKeys: boolean;
  readonly prefix?: string;
  init(options: { windowMs: number; limit?: unknown }): void;
  increment(key: string): Promise<Hits>;
  get(key: string): Promise<Hits | undefined>;
  decrement(key: string): Promise<void>;
  resetKey(key: string): Promise<void>;
  resetAll(): Promise<void>;
  shutdown(): Promise<void>;
}
