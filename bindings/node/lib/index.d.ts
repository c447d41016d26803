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
  /** Whether a lease has run out, so that other work may have it. */
  readonly lost: boolean;
  /** Counts a cost as it arises, out of the estimate first. Not `accepted` once overdrawn. */
  charge(spent: number | CostOptions): Promise<Result>;
  /** Replaces the estimate by the real cost, once. */
  settle(real: number | CostOptions): Promise<boolean>;
  giveBack(): Promise<boolean>;
  /** Renews the leases now. They are also renewed in the background, unless there is a `clock`. */
  extend(): Promise<boolean>;
  /** Ends it early. A match() applies its policies' `refund` and `count` to the HTTP `status`. */
  finish(status?: number): Promise<void>;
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
  /** Refuses these keys in every process. Resolves to the milliseconds for which that now holds. */
  block(duration: Duration): Promise<number>;
  unblock(): Promise<boolean>;
  /** Blocks for as long as someone else's response asks. Resolves as block() does, or to 0. */
  observe(status: number, headers: HeaderFields): Promise<number>;
  /** The header fields for an HTTP response. */
  headers(result: Result): Record<string, string>;
  /** Takes, or rejects with a RefusedError; and runs `work`, for which the leases last. */
  hold<T>(work: (held: Hold) => T, options?: number | HoldOptions): Promise<Awaited<T>>;
  /** Wraps `work` so that each call waits for its turn, by default however long. */
  paced<This, Arguments extends unknown[], T>(
    work: (this: This, ...rest: Arguments) => T,
    options?: number | HoldOptions,
  ): (this: This, ...rest: Arguments) => Promise<Awaited<T>>;
}

/** A refusal where no result can be returned: from hold(), or from a paced function. */
export class RefusedError extends Error {
  constructor(result: Result, headers?: Record<string, string>);
  readonly code: "refused";
  /** With these, Express and Fastify answer a 429. */
  readonly status: 429;
  readonly statusCode: 429;
  readonly headers: Record<string, string>;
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
  /** By default that of the policies, else $RATION_STORE, else the user's default store. */
  store?: Location;
  /** Limiters in different namespaces of one store share no counts and no blocks. */
  namespace?: string;
  policies?: Config | Readonly<Record<string, Settings>>;
  onFailure?: OnFailure;
  fallback?: Location;
  /** If false, a missing store file is an error. */
  create?: boolean;
  /** Milliseconds, for tests. The store is then by default a new memory: store. */
  clock?: () => number;
  sleep?: (milliseconds: number) => unknown;
}

export type HeaderFields =
  | readonly string[]
  | Iterable<readonly [string, string]>
  | Readonly<Record<string, string | number | readonly string[] | null | undefined>>;

/** An application's own key. Without one, or with an empty one, the client's address counts. */
export type OwnKey = Key | number | bigint | { toString(): string } | null | undefined;

type Of<Request, T> = (request: Request) => T | Promise<T>;
type Price = number | Readonly<Record<string, number>>;

/** Those that a Limiter has go only with a rule. */
export interface MiddlewareOptions<Request, Response> extends Pick<
  LimiterOptions,
  "store" | "namespace" | "onFailure" | "clock" | "sleep"
> {
  /** Who is counted, such as the user's id. */
  key?: Of<Request, OwnKey>;
  tier?: Of<Request, string | null | undefined>;
  /** A number of requests, or costs by unit, such as { tokens: 1200 }. */
  cost?: Price | Of<Request, Price | undefined>;
  skip?: Of<Request, unknown>;
  /** Answers a refusal. The status and the header fields are set already. */
  onRefused?: (request: Request, response: Response, result: Result) => unknown;
  /** Is told of the store's failures and of lost leases, in place of standard error. */
  onError?: (error: Error & { code: ErrorCode | "lease_lost" }) => void;
  /** With a Limiter, applies this policy alone. With a rule, the name that it counts under. */
  policy?: string;
  /** Only with a rule: the networks whose X-Forwarded-For is believed, in place of loopback. */
  trustedProxies?: readonly string[] | number;
}

export interface HttpRequest {
  method?: string;
  /** "/path?query", still percent-encoded. */
  target: string;
  /** The connection's address. */
  peer: string;
  host?: string;
  headers?: HeaderFields;
  key?: OwnKey;
  tier?: string;
  /** Where the application is mounted. Patterns fit the path with and without it. */
  mount?: string;
  /** Applies this policy alone, whatever its `match`. */
  policy?: string;
}

/** Where the store had no room for their text, `policy` and `key` are null. */
export interface Block {
  policy: string | null;
  key: Buffer | null;
  endsIn: number;
}

export interface Override extends Block {
  tier: string;
}

/** Sizes are bytes. `capacity` and `logSpace` are 0 for memory:. */
export interface Stats {
  capacity: number;
  liveKeys: number;
  logSpace: number;
  logSpaceUsed: number;
  size: number;
  /** The ceiling of `size`. */
  maxSize: number;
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
  /**
   * Resolves to the milliseconds for which the key is now blocked. Without a policy the key is a
   * network or an address, and is blocked under every policy.
   */
  block(policy: string | null | undefined, key: Key, duration: Duration): Promise<number>;
  unblock(policy: string | null | undefined, key: Key): Promise<boolean>;
  blocks(policy?: string): Promise<Block[]>;
  /** Puts a key or a network in a tier, whatever the tiers file says. */
  overrideTier(policy: string, key: Key, tier: string, duration: Duration): Promise<void>;
  endOverride(policy: string, key: Key): Promise<boolean>;
  overrides(policy?: string): Promise<Override[]>;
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
