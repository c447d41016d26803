<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use Ration\Exception\RateLimiterException;
use Ration\LimiterResult;

/** What a Gate says of a request. Only a Gate makes one. */
final class Verdict
{
    /** @var ?array<int, self> those that hold a lease, by object id; null until the first */
    private static ?array $holders = null;

    /**
     * @param ?int $status to answer with; null to serve the request, and then call release()
     * @param array<string, string> $headers for the response, in either case
     */
    private function __construct(
        public readonly ?int $status,
        public readonly array $headers,
        public readonly string $body = '',
        private readonly ?Closure $release = null,
    ) {
    }

    /**
     * @internal
     * @param ?Closure(): void $release frees the request's leases, if it has any
     */
    public static function accepted(LimiterResult $result, ?Closure $release): self
    {
        $verdict = new self(null, $result->headers, release: $release);
        if ($release !== null) {
            if (self::$holders === null) {
                register_shutdown_function(self::releaseAll(...));
            }
            self::$holders[spl_object_id($verdict)] = $verdict;
        }
        return $verdict;
    }

    /** @internal */
    public static function refused(LimiterResult $result): self
    {
        $headers = ['Content-Type' => 'text/plain; charset=utf-8', ...$result->headers];
        return new self(429, $headers, "Too many requests\n");
    }

    /**
     * The failure's message names the store, so it is not for the public.
     *
     * @internal
     */
    public static function failed(RateLimiterException $failure): self
    {
        $cause = match ($failure->getCode()) {
            RateLimiterException::FULL => 'full',
            RateLimiterException::DAMAGED => 'damaged',
            RateLimiterException::TIMEOUT => 'timeout',
            RateLimiterException::NO_MEMORY => 'no_memory',
            default => 'unavailable',
        };
        $body = json_encode(['cause' => $cause, 'error' => 'the rate limiter cannot answer; its log says why']);
        return new self(503, ['Content-Type' => 'application/json'], (string) $body);
    }

    /** Frees any lease that the request holds. */
    public function release(): void
    {
        if (isset(self::$holders[spl_object_id($this)])) {
            unset(self::$holders[spl_object_id($this)]);
            $this->release?->__invoke();
        }
    }

    /** No `finally` runs after exit or a fatal error, such as that of max_execution_time. */
    private static function releaseAll(): void
    {
        foreach (self::$holders ?? [] as $verdict) {
            $verdict->release();
        }
    }
}
