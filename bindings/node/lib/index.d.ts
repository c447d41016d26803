/// <reference types="node" />

/** 1 to 4,096 bytes. A string counts as its UTF-8. */
export type Key = string | Uint8Array;
/** Milliseconds, or text such as "1.5s". */
export type Duration = number | string;
/** A store's URL, or a path. */
export type Location = string | URL;
export type OnFailure = "error" | "accept" | "refuse" | "local";

/** The first two are the caller's mistakes, and the rest failures of the store. */
export type ErrorCode =
  "invalid" | "never_fits" | "full" | "damaged" | "unavailable" | "timeout" | "no_memory";

export interface RationError extends Error {
  code: ErrorCode;
}

/** Under several limits, the figures of the one that binds. Times are milliseconds, rounded up. */
export interface Result {
  readonly accepted: boolean;
  /** The most that passes at once. */
  readonly limit: number;
  /** The count, with this take if it was accepted. */
  readonly used: number;
  readonly remaining: number;
  /** Milliseconds until this same take would pass; 0 when accepted. */
  readonly retryAfter: number;
  /** Milliseconds until the whole limit is back. */
  readonly resetIn: number;
  /** Milliseconds until `used` next falls. */
  readonly moreIn: number;
  /** Milliseconds that the take slept. */
  readonly waited: number;
  /** Milliseconds to hold back after a booking. */
  readonly delay: number;
  readonly blocked: boolean;
  /** This very refusal began the block. */
  readonly penalized: boolean;
  /** The key's tier is `deny`. */
  readonly denied: boolean;
  /** Accepted only because the policy is a shadow. */
  readonly shadowRefused: boolean;
  /** The store failed as `error` says, and `onFailure` answered. */
  readonly degraded: boolean;
  readonly error: RationError | undefined;
  /** Set if the take asked for one, or is for a lease. */
  readonly receipt: string | undefined;
  /** A result for each joined Limits, or else for each of several rules. */
  readonly each: readonly Result[];
  /** The index in `each` of the one that binds. */
  readonly binding: number;
}

export interface CostOptions {
  /** For rules that count requests; 1 by default. */
  cost?: number;
  /** For rules with a unit, such as { tokens: 1200 }. */
  costs?: Readonly<Record<string, number>>;
}

export interface BookOptions extends CostOptions {
  /** The longest wait for a turn. By default the policy's, else none. */
  wait?: Duration;
}

export interface HoldOptions extends BookOptions {
  /** Ends a wait, and gives its turn back. */
  signal?: AbortSignal;
}

export interface TakeSyncOptions extends BookOptions {
  receipt?: boolean;
  /** Counts what has already happened, and is never refused. */
  force?: boolean;
}

export interface TakeOptions extends TakeSyncOptions, HoldOptions {}

/** One take, for as long as the function given to hold() runs. */
export interface Hold {
  readonly result: Result;
  extend(): Promise<boolean>;
  settle(real: number | CostOptions): Promise<boolean>;
  giveBack(): Promise<boolean>;
}

/** A key under rules or a policy. It never changes and holds no count. A number is a cost. */
export class Limits {
  private constructor();
  /** Milliseconds of the shortest lease; 0 if there is none. */
  readonly lease: number;
  /** Limits that pass only if all do, and otherwise charge none. */
  and(...others: Limits[]): Limits;
  take(options?: number | TakeOptions): Promise<Result>;
  /** Blocks the thread for as long as Redis or a wait takes. */
  takeSync(options?: number | TakeSyncOptions): Result;
  /** What a take would answer. Changes nothing. */
  peek(options?: number | CostOptions): Promise<Result>;
  peekSync(options?: number | CostOptions): Result;
  /** A take that leaves the sleep to you: if it is accepted, act after its `delay`. */
  book(options?: number | BookOptions): Promise<Result>;
  /** Lowers the counts. Late or repeated, this refunds someone else's hit. */
  giveBack(options?: number | CostOptions): Promise<boolean>;
  /** Refunds what one take paid, at most once. */
  giveBackReceipt(receipt: string): Promise<boolean>;
  /** Replaces a take's estimate by its real cost, once. What is not named stays. */
  settle(receipt: string, real: number | CostOptions): Promise<boolean>;
  /** Frees a take's leases, and refunds no other rule. */
  release(receipt: string): Promise<boolean>;
  /** Makes a take's leases last one lease from now. False if any had been lost. */
  extend(receipt: string): Promise<boolean>;
  /** Forgets every key here. True if any had state. */
  clear(): Promise<boolean>;
  /** The header fields for an HTTP response. */
  headers(result: Result): Record<string, string>;
  /** Takes, or rejects with a RefusedError; runs `work`; and frees the leases. */
  hold<T>(work: (held: Hold) => T, options?: number | HoldOptions): Promise<Awaited<T>>;
  /** Wraps `work` so that each call waits for its turn, by default however long. */
  paced<This, Arguments extends unknown[], T>(
    work: (this: This, ...rest: Arguments) => T,
    options?: number | HoldOptions,
  ): (this: This, ...rest: Arguments) => Promise<Awaited<T>>;
}

/** A refusal where no result can be returned: from hold(), or from a paced function. */
export class RefusedError extends Error {
  constructor(result: Result);
  readonly code: "refused";
  readonly result: Result;
}

/** The settings of a section of a policy file. Their names may be in camel case. */
export type Settings = Readonly<
  Record<string, string | number | boolean | readonly string[] | undefined>
>;

/** What a policy file holds. It never changes. */
export class Config {
  constructor(
    policies: Readonly<Record<string, Settings>>,
    sections?: { store?: Settings; server?: Settings },
  );
  static load(path: Location): Config;
  /** `name` stands for the file in messages. */
  static parse(text: string, name?: string): Config;
  readonly policies: string[];
  /** Whether a file that it was read from has changed since. */
  readonly isStale: boolean;
  /** Throws what `ration check` would reject, and returns its warnings. */
  check(): string[];
  /** Every setting, with defaults included and secrets masked. */
  toString(): string;
}

export interface LimiterOptions {
  /** By default that of the policies, else $RATION_STORE, else the user's file in /dev/shm. */
  store?: Location;
  policies?: Config | Readonly<Record<string, Settings>>;
  onFailure?: OnFailure;
  fallback?: Location;
  /** If false, a missing store file is an error. */
  create?: boolean;
  /** Milliseconds, for tests. The store is then by default a new memory: store. */
  clock?: () => number;
  sleep?: (milliseconds: number) => unknown;
}

export interface HttpRequest {
  method?: string;
  /** "/path?query", still percent-encoded. */
  target: string;
  /** The connection's address. */
  peer: string;
  host?: string;
  headers?:
    | readonly string[]
    | Iterable<readonly [string, string]>
    | Readonly<Record<string, string | readonly string[] | undefined>>;
  /** Applies this policy alone, whatever its `match`. */
  policy?: string;
}

/** Where the store had no room for their text, `policy` and `key` are null. */
export interface Block {
  policy: string | null;
  key: Buffer | null;
  endsIn: number;
}

/** Sizes are bytes. `capacity` and `logSpace` are 0 for a store that grows as needed. */
export interface Stats {
  capacity: number;
  liveKeys: number;
  logSpace: number;
  logSpaceUsed: number;
  size: number;
  format: number;
  unattributedKeys: number;
}

export type Batch = Iterable<Limits | readonly [Limits, number | TakeSyncOptions]>;

/** A store of counts, with its policies. */
export class Limiter {
  constructor(options?: LimiterOptions);
  constructor(store: Location | undefined, options?: Omit<LimiterOptions, "store">);
  static fromPolicyFile(path: Location, options?: Omit<LimiterOptions, "policies">): Limiter;
  /** The store's URL without its secrets. */
  readonly name: string;
  readonly config: Config | undefined;
  /** The key under rules such as "100/min" or "50/s bucket burst=100". */
  limit(key: Key, rule: string, ...more: string[]): Limits;
  policy(name: string, key: Key, options?: { tier?: string }): Limits;
  /** What an HTTP request has to pass: every policy that matches it. */
  match(request: HttpRequest): Limits;
  /** The IPv4 address or IPv6 network of the client behind any trusted proxies. */
  clientKey(
    address: string,
    options?: { forwardedFor?: string | readonly string[]; ipv6Prefix?: number },
  ): string;
  /** Up to 10,000 independent takes in one round trip. None sleeps: heed each `delay`. */
  takeBatch(batch: Batch, options?: { returnErrors?: false }): Promise<Result[]>;
  takeBatch(batch: Batch, options: { returnErrors: boolean }): Promise<(Result | RationError)[]>;
  /** Resolves to the milliseconds for which the key is now blocked. */
  block(policy: string, key: Key, duration: Duration): Promise<number>;
  unblock(policy: string, key: Key): Promise<boolean>;
  blocks(policy?: string): Promise<Block[]>;
  /** Forgets a key under plain rules. */
  clear(key: Key): Promise<boolean>;
  clearPolicy(policy: string): Promise<number>;
  countKeys(): Promise<Record<string, number>>;
  stats(): Promise<Stats>;
  purge(): Promise<number>;
  verify(): Promise<void>;
  resize(sizes?: { keys?: number; logSpace?: number }): Promise<void>;
  /** Ends every wait, lets the calls in flight finish, and closes the store. */
  close(): Promise<void>;
}

/** A clock for tests. Pass `now` as a Limiter's `clock`, and `advance` as its `sleep`. */
export class ManualClock {
  constructor(now?: number);
  readonly now: () => number;
  readonly advance: (duration: Duration) => void;
}

export const version: string;
