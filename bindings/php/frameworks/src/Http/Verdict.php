<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use Ration\Exception\RateLimiterException;
use Ration\LimiterResult;

/** What a Gate says of a request. */
final class Verdict
{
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

    public static function accepted(LimiterResult $result, Closure $release): self
    {
        return new self(null, $result->headers, release: $release);
    }

    public static function refused(LimiterResult $result): self
    {
        $headers = ['Content-Type' => 'text/plain; charset=utf-8', ...$result->headers];
        return new self(429, $headers, "Too many requests\n");
    }

    /** The failure's message names the store, so it is not for the public. */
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
        $this->release?->__invoke();
    }
}
