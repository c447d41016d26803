<?php

declare(strict_types=1);

namespace Ration\Symfony;

use DateTimeImmutable;
use DateTimeZone;
use Ration\LimiterResult;
use Ration\Limits;
use Symfony\Component\RateLimiter\Exception\MaxWaitDurationExceededException;
use Symfony\Component\RateLimiter\LimiterInterface;
use Symfony\Component\RateLimiter\RateLimit;
use Symfony\Component\RateLimiter\Reservation;

/** Limits as a Symfony limiter. It needs neither a cache nor a lock. */
final class Limiter implements LimiterInterface
{
    private const LONGEST_WAIT_S = 2_147_483_647.0;

    public function __construct(private readonly Limits $limits)
    {
    }

    public function consume(int $tokens = 1): RateLimit
    {
        return $tokens === 0 ? $this->look() : self::rateLimit($this->limits->take($tokens, wait: 0));
    }

    /** Sliding and bucket rules book the turn. Others cannot, so under them this sleeps until it has one. */
    public function reserve(int $tokens = 1, ?float $maxTime = null): Reservation
    {
        if ($tokens === 0) {
            return new Reservation(microtime(true), $this->look());
        }
        $wait = min($maxTime ?? INF, self::LONGEST_WAIT_S);
        $result = $this->limits->book($tokens, $wait, receipt: false);
        if (!$result->accepted && $result->retryAfterMs <= $wait * 1000) {
            $result = $this->limits->take($tokens, $wait);
        }
        if (!$result->accepted) {
            $message = "the next turn is $result->retryAfter s away, which is too long to wait";
            throw new MaxWaitDurationExceededException($message, self::rateLimit($result));
        }
        return new Reservation(microtime(true) + $result->delayMs / 1000, self::rateLimit($result));
    }

    public function reset(): void
    {
        $this->limits->clear();
    }

    /** No tokens are always to be had, even from a limit that is used up. */
    private function look(): RateLimit
    {
        $next = self::rateLimit($this->limits->peek());
        return new RateLimit($next->getRemainingTokens(), $next->getRetryAfter(), true, $next->getLimit());
    }

    /** To Symfony, "accepted" means now, and "retry after" is when a token is next to be had. */
    private static function rateLimit(LimiterResult $result): RateLimit
    {
        $waitMs = match (true) {
            !$result->accepted => $result->retryAfterMs,
            $result->delayMs > 0 => $result->delayMs,
            $result->remaining === 0 => $result->moreInMs,
            default => 0,
        };
        $retryAt = (new DateTimeImmutable('now', new DateTimeZone('UTC')))->modify("+$waitMs milliseconds");
        return new RateLimit($result->remaining, $retryAt, $result->accepted && $result->delayMs === 0, $result->limit);
    }
}
