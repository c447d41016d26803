<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use InvalidArgumentException;
use Ration\Exception\RateLimiterException;
use Ration\Hold;
use Ration\LimiterResult;

/**
 * What one middleware says of a request.
 *
 * @internal
 */
final class Verdict
{
    private const FATAL = E_ERROR | E_CORE_ERROR | E_COMPILE_ERROR | E_PARSE | E_USER_ERROR;

    /** @var ?array<int, self> those that are not finished, by object id; null until the first */
    private static ?array $open = null;

    private readonly int $process;

    /** @param ?int $status to answer with; null to serve the request, and then call finish() */
    public function __construct(
        public readonly ?int $status = null,
        public readonly string $body = '',
        public readonly string $contentType = 'text/plain; charset=utf-8',
        public readonly ?LimiterResult $refusal = null,
        public readonly ?Hold $hold = null,
        private readonly ?Closure $log = null,
    ) {
        $this->process = (int) getmypid();
        if ($hold === null) {
            return;
        }
        if (self::$open === null) {
            register_shutdown_function(self::finishAll(...));
        }
        self::$open[spl_object_id($this)] = $this;
    }

    public static function refused(LimiterResult $result): self
    {
        return new self(429, "Too many requests\n", refusal: $result);
    }

    /** Throws a mistake again unless it is the client's. A failure's message names the store, so it is not shown. */
    public static function failed(InvalidArgumentException|RateLimiterException $failure): self
    {
        if ($failure instanceof InvalidArgumentException) {
            return match ($failure->getCode()) {
                400 => new self(400, "The rate limiter cannot read this request\n"),
                413 => new self(413, "The request costs more than its limit ever allows\n"),
                default => throw $failure,
            };
        }
        $cause = match ($failure->getCode()) {
            RateLimiterException::FULL => 'full',
            RateLimiterException::DAMAGED => 'damaged',
            RateLimiterException::TIMEOUT => 'timeout',
            RateLimiterException::NO_MEMORY => 'no_memory',
            default => 'unavailable',
        };
        $body = json_encode(['cause' => $cause, 'error' => 'the rate limiter cannot answer; its log says why']);
        return new self(503, (string) $body, 'application/json');
    }

    /** Frees any lease, and refunds or counts the response. The work is done, so a failure is only logged. */
    public function finish(int $status): void
    {
        if (!isset(self::$open[spl_object_id($this)]) || $this->process !== getmypid()) {
            return;
        }
        unset(self::$open[spl_object_id($this)]);
        try {
            if (!$this->hold->finish($status)) {
                ($this->log)('a lease was lost while its request ran, so more may have run at once');
            }
        } catch (RateLimiterException $failure) {
            ($this->log)($failure->getMessage());
        }
    }

    /** No `finally` runs after exit or a fatal error, such as that of max_execution_time. */
    private static function finishAll(): void
    {
        $hasCrashed = ((error_get_last()['type'] ?? 0) & self::FATAL) !== 0;
        foreach (self::$open ?? [] as $verdict) {
            $verdict->finish($hasCrashed ? 500 : (int) http_response_code());
        }
    }
}
