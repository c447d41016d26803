<?php

/**
 * The classes of the extension. After a change, run ./generate-arginfo.sh.
 *
 * @generate-class-entries
 */

namespace Ration {
    /**
     * Every method throws \InvalidArgumentException for a bad argument, before anything changes,
     * and Exception\RateLimiterException when the store fails.
     */
    interface RateLimiter
    {
        /** Counts a hit unless the key's window is full. $renew moves its close on each hit. */
        public function take(string $key, int $limit, int $windowSeconds, bool $renew = false): RateLimitResult;

        /** Lowers the count by one, not below zero. The window keeps its close. */
        public function giveBack(string $key): void;

        public function clear(string $key): void;
    }

    /** @strict-properties */
    readonly class RateLimitResult
    {
        public readonly bool $accepted;

        /** With this hit, if it was accepted. */
        public readonly int $used;

        /** Seconds until the whole limit is back, rounded up. */
        public readonly int $resetIn;

        public function __construct(bool $accepted, int $used, int $resetIn) {}
    }

    /**
     * What a Limiter answers. Under several limits, the figures are those of the one that binds.
     *
     * @strict-properties
     */
    final readonly class LimiterResult extends RateLimitResult
    {
        /** The most that passes at once: the limit, or a bucket's burst. */
        public readonly int $limit;

        public readonly int $remaining;

        /** Seconds until this same take would pass, rounded up; 0 when accepted. */
        public readonly int $retryAfter;

        public readonly int $resetInMs;

        public readonly int $retryAfterMs;

        public readonly int $waitedMs;

        /** The store failed, and a failure policy answered. */
        public readonly bool $degraded;

        /** Why the result is degraded. */
        public readonly ?string $error;

        /** Accepted only because the policy is a shadow. */
        public readonly bool $shadowRefused;

        /** Set if the take asked for one or was of a lease, even when it was refused. */
        public readonly ?string $receipt;

        /** The index of the limit that binds. */
        public readonly int $binding;

        /** A LimiterResult for each of several rules, or of Limits that were joined; else empty. */
        public readonly array $limits;

        /** Until $used next falls; 0 if nothing is used. */
        public readonly int $moreInMs;

        /** Of a booking: how long to hold back before acting. */
        public readonly int $delayMs;

        /** The key is blocked, and $retryAfter lasts as long or longer. */
        public readonly bool $blocked;

        /** This very refusal began that block. */
        public readonly bool $penalized;

        /** The key's tier is "deny". No wait helps. */
        public readonly bool $denied;

        /** If the take asked for them, the fields for an HTTP response, by name; else empty. */
        public readonly array $headers;

        private function __construct() {}
    }

    /**
     * Counts in this object alone.
     *
     * @strict-properties
     * @not-serializable
     */
    final class InMemoryRateLimiter implements RateLimiter
    {
        /** $clock is a PSR-20 clock, or any object with now(): \DateTimeImmutable. */
        public function __construct(?object $clock = null) {}

        /** @implementation-alias Ration\Limiter::take */
        public function take(string $key, int $limit, int $windowSeconds, bool $renew = false): RateLimitResult {}

        /** @implementation-alias Ration\Limiter::giveBack */
        public function giveBack(string $key): void {}

        /** @implementation-alias Ration\Limiter::clear */
        public function clear(string $key): void {}

        /** @implementation-alias Ration\Limiter::purgeExpired */
        public function purgeExpired(): int {}
    }

    /**
     * Counts in Redis, through the caller's phpredis connection.
     *
     * @strict-properties
     * @not-serializable
     */
    final class RedisRateLimiter implements RateLimiter
    {
        public function __construct(\Redis $redis, string $prefix) {}

        /** @implementation-alias Ration\Limiter::take */
        public function take(string $key, int $limit, int $windowSeconds, bool $renew = false): RateLimitResult {}

        /** @implementation-alias Ration\Limiter::giveBack */
        public function giveBack(string $key): void {}

        /** @implementation-alias Ration\Limiter::clear */
        public function clear(string $key): void {}
    }

    /**
     * Counts in any store. Durations that it is given are seconds.
     *
     * @strict-properties
     * @not-serializable
     */
    final class Limiter implements RateLimiter
    {
        /**
         * $store is a URL or a path; null means $RATION_STORE, else the user's default store.
         * A $persistent store stays open for the worker's later requests. Any other is this object's
         * own, so that a memory: store is shared with nobody.
         *
         * $clock is a PSR-20 clock, for tests; a wait calls its sleep(float $seconds). With a clock,
         * no store is persistent, and null means memory:.
         *
         * Limiters in different namespaces of one store share no counts and no blocks.
         */
        public function __construct(
            #[\SensitiveParameter] ?string $store = null,
            ?object $clock = null,
            bool $persistent = true,
            ?string $namespace = null
        ) {}

        /** The file's store is used unless there is a $store or a $clock. */
        public static function fromPolicyFile(
            string $path,
            #[\SensitiveParameter] ?string $store = null,
            ?object $clock = null,
            bool $persistent = true,
            ?string $namespace = null
        ): Limiter {}

        /**
         * A limiter on the same store and clock, with these policies in place of any others. Settings
         * are those of a policy file's sections, and a list stands for its items with commas between.
         *
         * @phpstan-param array<string, array<string, mixed>> $policies
         * @phpstan-param array<string, mixed> $server
         */
        public function withPolicies(array $policies, array $server = []): Limiter {}

        public function take(string $key, int $limit, int $windowSeconds, bool $renew = false): LimiterResult {}

        public function giveBack(string $key): void {}

        /** Forgets the key under every rule. Policies keep their own counts of it. */
        public function clear(string $key): void {}

        /** The same, and returns whether the key had live state. */
        public function forget(string $key): bool {}

        /** The key under rules such as "100/min", "3 concurrent" or "500/min, 90000 tokens/min". */
        public function limit(string $key, string $rule, string ...$moreRules): Limits {}

        /** The key under a policy, or under one of its tiers. */
        public function policy(string $name, string $key, ?string $tier = null): Limits {}

        /**
         * Takes from all of up to 32 Limits, or from none. Each is charged those $costs whose units it
         * counts. The result's $limits has the verdict and the receipt of each, under its array key.
         *
         * @phpstan-param array<Limits> $limits
         * @phpstan-param array<string, int> $costs
         */
        public function takeAll(
            array $limits,
            int $cost = 1,
            ?float $wait = null,
            bool $receipt = false,
            array $costs = [],
            bool $force = false,
            bool $headers = false
        ): LimiterResult {}

        /**
         * Books each of the Limits by itself, pipelined on Redis, and returns results under the same
         * array keys. An item may be a pair of Limits and their own cost, or costs. All are tried. The
         * first failure is then thrown, unless $returnExceptions puts each in its result's place.
         *
         * @phpstan-param array<Limits|array{Limits, int|array<string, int>}> $limits
         * @phpstan-param array<string, int> $costs
         * @phpstan-return array<LimiterResult|\Exception>
         */
        public function takeBatch(
            array $limits,
            int $cost = 1,
            ?float $wait = 0.0,
            bool $receipt = false,
            array $costs = [],
            bool $force = false,
            bool $headers = false,
            bool $returnExceptions = false
        ): array {}

        /** A client's IPv4 address or IPv6 network. $forwardedFor counts only from trusted proxies. */
        public function clientKey(string $address, ?string $forwardedFor = null, int $ipv6Prefix = 64): string {}

        /**
         * What an HTTP request has to pass, by the policies' match, skip, key, exempt and tiers. With
         * $policy, that one alone applies, whatever its patterns. Charges nothing.
         *
         * @param string $target "/path?query", still percent-encoded
         * @param string $address of the connection's other end
         * @param string|null $key the application's own, for each policy that sets none
         * @param string|null $mount a prefix of the path, decoded; patterns fit with it and without it
         * @phpstan-param array<string, string|list<string>> $headers
         */
        public function match(
            string $method,
            string $target,
            string $address,
            #[\SensitiveParameter] array $headers = [],
            ?string $host = null,
            ?string $policy = null,
            #[\SensitiveParameter] ?string $key = null,
            ?string $tier = null,
            ?string $mount = null
        ): RequestMatch {}

        /**
         * Takes for an HTTP request what match() would find. If the Hold's result is accepted, serve
         * the request, and then finish() the Hold with the response's status.
         *
         * The code of an \InvalidArgumentException is 400 if the request cannot be read, and 413 if
         * its cost can never fit.
         *
         * @phpstan-param array<string, string|list<string>> $headers
         * @phpstan-param array<string, int> $costs
         */
        public function admit(
            string $method,
            string $target,
            string $address,
            #[\SensitiveParameter] array $headers = [],
            ?string $host = null,
            ?string $policy = null,
            #[\SensitiveParameter] ?string $key = null,
            ?string $tier = null,
            ?string $mount = null,
            int $cost = 1,
            array $costs = []
        ): Hold {}

        /** A name for a policy of these rules: "100-min". Those that count apart differ in $place. */
        public static function namePolicy(string $rules, ?string $place = null): string {}

        /** Refuses an address or a network under every policy. Returns the seconds until that ends. */
        public function block(string $network, float $seconds): int {}

        /** Ends that block, and those under each of these policies. Returns whether there was any. */
        public function unblock(string $network): bool {}

        /**
         * Puts a key or a network in a tier for a while, whatever the tiers file says. A null $tier
         * ends that. Returns whether there was an override before.
         */
        public function overrideTier(string $policy, string $key, ?string $tier, float $seconds = 0.0): bool {}

        /** @phpstan-return list<array{policy: string, key: string, endsIn: int, tier: string}> */
        public function overrides(?string $policy = null): array {}

        /**
         * The blocks of one policy or of all, in no order. A key is null if there was no room for it.
         *
         * @phpstan-return list<array{policy: ?string, key: ?string, endsIn: int}>
         */
        public function blocks(?string $policy = null): array {}

        /** Forgets all of a policy's keys and blocks, and returns how many keys it had. */
        public function clearPolicy(string $name): int {}

        /** @phpstan-return array<string, int> live keys, by policy */
        public function countKeys(): array {}

        /**
         * Throws for what the server would reject in the policies, and returns any warnings.
         *
         * @phpstan-return list<string>
         */
        public function checkPolicies(): array {}

        /** Releases expired keys now, and returns how many. */
        public function purgeExpired(): int {}

        /**
         * Of a local store. Sizes are bytes, and maxSize is the ceiling to which it grows.
         *
         * @phpstan-return array{
         *     capacity: int, liveKeys: int, logSpace: int, logSpaceUsed: int, size: int, maxSize: int
         * }
         */
        public function stats(): array {}

        /** Reads a whole local store, and throws if it is damaged. */
        public function verify(): void {}

        /** Enlarges a store file while it is in use. $logSpace is bytes; null leaves a size as it is. */
        public function resize(?int $keys = null, ?int $logSpace = null): void {}
    }

    /**
     * Limits that pass together or not at all. The object never changes, and holds no count.
     *
     * A rule with a unit is charged the entry of $costs with that name, and any other rule $cost.
     *
     * @strict-properties
     * @not-serializable
     */
    final class Limits
    {
        /** @implementation-alias Ration\LimiterResult::__construct */
        private function __construct() {}

        /** These limits and more: other Limits on the same store, or a key and its rules. */
        public function and(Limits|string $key, string $rule = UNKNOWN, string ...$moreRules): Limits {}

        /**
         * $wait is the most seconds to sleep for a turn; null means the policy's wait, else none.
         * $force counts what has already happened, and is never refused. $receipt and $headers ask
         * for those properties of the result; a take of a lease always has a receipt.
         *
         * @phpstan-param array<string, int> $costs
         */
        public function take(
            int $cost = 1,
            ?float $wait = null,
            bool $receipt = false,
            array $costs = [],
            bool $force = false,
            bool $headers = false
        ): LimiterResult {}

        /**
         * A take that never sleeps: if it is accepted, act after the result's $delayMs. Only sliding
         * and bucket rules on one key can be booked ahead; others are refused until they can pass.
         * Giving its receipt back cancels the booking.
         *
         * @phpstan-param array<string, int> $costs
         */
        public function book(
            int $cost = 1,
            ?float $wait = null,
            bool $receipt = true,
            array $costs = [],
            bool $force = false,
            bool $headers = false
        ): LimiterResult {}

        /**
         * Takes, calls $work with a Hold, and returns what that returns. Leases are renewed until
         * then. Without $work this returns the Hold, which lasts until it is finished or dropped.
         *
         * @phpstan-template T
         * @phpstan-param ?callable(Hold): T $work
         * @phpstan-param array<string, int> $costs
         * @phpstan-return ($work is null ? Hold : T)
         * @throws Exception\RefusedException
         */
        public function hold(?callable $work = null, int $cost = 1, ?float $wait = null, array $costs = []): mixed {}

        /**
         * What a take would answer. Changes nothing.
         *
         * @phpstan-param array<string, int> $costs
         */
        public function peek(int $cost = 1, array $costs = []): LimiterResult {}

        /**
         * Returns whether a count was lowered.
         *
         * @phpstan-param array<string, int> $costs
         */
        public function giveBack(int $cost = 1, array $costs = []): bool {}

        /** Refunds what one take paid, at most once. Returns whether it did. */
        public function giveBackReceipt(string $receipt): bool {}

        /**
         * Replaces what one take paid by the real figures, once. What is not named stays as it is.
         * Returns false if the receipt was spent or has expired.
         *
         * @phpstan-param array<string, int> $costs
         */
        public function settle(string $receipt, ?int $cost = null, array $costs = []): bool {}

        /** Frees the take's leases, and refunds no other rule. Returns whether it held any. */
        public function release(string $receipt): bool {}

        /** Makes the take's leases last anew. Returns false if any had been lost. */
        public function extend(string $receipt): bool {}

        /** Forgets every key here, with any block. Returns whether one had live state. */
        public function clear(): bool {}

        /** Refuses every key here for that long at least. Returns the seconds until the block ends. */
        public function block(float $seconds): int {}

        /** Ends the block and forgets the offences. Counts stay. Returns whether there was a block. */
        public function unblock(): bool {}

        /**
         * Reads someone else's response. If its Retry-After or its rate-limit fields ask for a pause,
         * this blocks every key here for that long. Returns those seconds, or 0.
         *
         * @phpstan-param array<string, string|list<string>>|list<string> $headers by name, or whole lines
         */
        public function observe(int $status, array $headers): int {}

        /** The first key, as it is stored: a credential is a digest. */
        public function key(): string {}

        /** The policy's name, if there is one. */
        public function policy(): ?string {}

        public function tier(): ?string {}

        /** @phpstan-return list<string> */
        public function rules(): array {}
    }

    /**
     * One take, for as long as its work runs. A thread of the library renews its leases, unless the
     * limiter has a clock. It is finished when it is dropped, also by exit or a fatal error, but only
     * in the process that took it.
     *
     * @strict-properties
     * @not-serializable
     */
    final class Hold
    {
        public readonly LimiterResult $result;

        /** @implementation-alias Ration\LimiterResult::__construct */
        private function __construct() {}

        /** Whether a lease is known to have run out, so that other work may have it. Never waits. */
        public function lost(): bool {}

        /**
         * Replaces the estimate by the real figures, once. What is not named stays as it is.
         *
         * @phpstan-param array<string, int> $costs
         */
        public function settle(?int $cost = null, array $costs = []): bool {}

        /**
         * Counts a cost as it arises, out of the estimate first. What is left of that is refunded at
         * the finish. The result is a refusal once a limit is overdrawn.
         *
         * @phpstan-param array<string, int> $costs
         */
        public function charge(?int $cost = null, array $costs = []): LimiterResult {}

        /** Makes the leases last anew. Returns false if any had been lost. */
        public function extend(): bool {}

        /** Refunds the take, as if it had not happened. Returns whether it did. */
        public function giveBack(): bool {}

        /**
         * Frees the leases and drops the receipt. After admit(), $status is the response's, for the
         * policies' refund and count. Returns false if a lease had been lost.
         */
        public function finish(int $status = 0): bool {}

        /**
         * One set of fields for a response that has met this Hold and others: those that bind.
         *
         * @phpstan-return array<string, string>
         */
        public function headers(Hold ...$others): array {}
    }

    /**
     * What an HTTP request has to pass.
     *
     * @strict-properties
     * @not-serializable
     */
    final readonly class RequestMatch
    {
        /** The client's address, behind any trusted proxies. */
        public readonly string $client;

        /** A list of Limits for takeAll(): one for each policy that applies and each key it finds. */
        public readonly array $limits;

        /** The names of the policies that match, but exempt this client. */
        public readonly array $exempt;

        /** @implementation-alias Ration\LimiterResult::__construct */
        private function __construct() {}
    }

    /**
     * A sliding log that processes share: by name, or else by limit and period.
     *
     * @strict-properties
     * @not-serializable
     */
    final class Throttle
    {
        /** Durations are seconds. */
        public function __construct(
            int $limitForPeriod,
            float $limitRefreshPeriod,
            float $timeoutDuration,
            ?string $name = null,
            #[\SensitiveParameter] ?string $store = null
        ) {}

        /** Never waits. */
        public function allowRequest(): bool {}

        /** Sleeps until its turn; returns false at once if that is past the timeout. */
        public function waitForRequest(): bool {}
    }
}

namespace Ration\Exception {
    /** A refusal of Limits::hold(), which has no result to return. Middleware makes it a 429. */
    final class RefusedException extends \RuntimeException
    {
        /** With its $headers. */
        public readonly \Ration\LimiterResult $result;
    }

    /** The store failed. getCode() is one of the constants; later releases may add more. */
    final class RateLimiterException extends \RuntimeException
    {
        /**
         * @var int
         * @cvalue RATION_FULL
         */
        public const FULL = UNKNOWN;

        /**
         * @var int
         * @cvalue RATION_DAMAGED
         */
        public const DAMAGED = UNKNOWN;

        /**
         * @var int
         * @cvalue RATION_UNAVAILABLE
         */
        public const UNAVAILABLE = UNKNOWN;

        /**
         * @var int
         * @cvalue RATION_TIMEOUT
         */
        public const TIMEOUT = UNKNOWN;

        /**
         * @var int
         * @cvalue RATION_NO_MEMORY
         */
        public const NO_MEMORY = UNKNOWN;
    }
}
