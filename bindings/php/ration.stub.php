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

        /** Set if the take asked for one, even when it was refused. */
        public readonly ?string $receipt;

        /** The index of the limit that binds. */
        public readonly int $binding;

        /** Under several limits, a LimiterResult for each by itself; else empty. */
        public readonly array $limits;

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

        /** @implementation-alias Ration\InMemoryRateLimiter::take */
        public function take(string $key, int $limit, int $windowSeconds, bool $renew = false): RateLimitResult {}

        /** @implementation-alias Ration\Limiter::giveBack */
        public function giveBack(string $key): void {}

        /** @implementation-alias Ration\Limiter::clear */
        public function clear(string $key): void {}
    }

    /**
     * Counts in any store, which stays open for the worker's later requests.
     *
     * @strict-properties
     * @not-serializable
     */
    final class Limiter implements RateLimiter
    {
        /** $store is a URL or a path; null means $RATION_STORE, else the user's file in /dev/shm. */
        public function __construct(#[\SensitiveParameter] ?string $store = null) {}

        /** $store takes the place of the file's own. */
        public static function fromPolicyFile(string $path, #[\SensitiveParameter] ?string $store = null): Limiter {}

        public function take(string $key, int $limit, int $windowSeconds, bool $renew = false): LimiterResult {}

        public function giveBack(string $key): void {}

        /** Forgets the key under every rule. Policies keep their own counts of it. */
        public function clear(string $key): void {}

        /** The key under rules such as "100/min" or "50/s bucket burst=100". */
        public function limit(string $key, string $rule, string ...$moreRules): Limits {}

        /** The key under a policy of the file. */
        public function policy(string $name, string $key): Limits {}

        /** A client's IPv4 address or IPv6 network. $forwardedFor counts only from trusted proxies. */
        public function clientKey(string $address, ?string $forwardedFor = null, int $ipv6Prefix = 64): string {}

        /** Releases expired keys now, and returns how many. */
        public function purgeExpired(): int {}
    }

    /**
     * Limits that pass together or not at all. The object never changes, and holds no count.
     *
     * @strict-properties
     * @not-serializable
     */
    final class Limits
    {
        /** @implementation-alias Ration\LimiterResult::__construct */
        private function __construct() {}

        /** These limits and more. A policy takes no more. */
        public function and(string $key, string $rule, string ...$moreRules): Limits {}

        /** $wait is the most seconds to sleep for a turn; null means the policy's wait, else none. */
        public function take(int $cost = 1, ?float $wait = null, bool $receipt = false): LimiterResult {}

        /** What a take would answer. Changes nothing. */
        public function peek(int $cost = 1): LimiterResult {}

        /** Returns whether a count was lowered. */
        public function giveBack(int $cost = 1): bool {}

        /** Refunds what one take paid, at most once. Returns whether it did. */
        public function giveBackReceipt(string $receipt): bool {}

        public function clear(): void {}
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
