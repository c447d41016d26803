<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use InvalidArgumentException;
use Ration\Exception\RateLimiterException;
use Ration\Hold;
use Stringable;

/**
 * One request, on its way through all the middleware that it meets.
 *
 * @internal
 */
final class Visit
{
    /** The request's attributes: for this object, and for the Hold of the innermost limit. */
    public const ATTRIBUTE = 'ration.visit';
    public const HOLD = 'ration.hold';

    /** @var array<string, string> the one set of fields for the response */
    public array $headers = [];

    /** @var array<string, Hold> */
    private array $holds = [];

    /**
     * @param string $identity of the middleware, which charges a request once
     * @param array<string, ?callable> $options key, tier, cost and skip, each a function of the request
     * @param Closure(): array<string, mixed> $arrival the request, as arguments of Limiter::admit()
     * @param Closure(string): mixed $log
     */
    public function admit(
        string $identity,
        Gate $gate,
        array $options,
        object $request,
        Closure $arrival,
        Closure $log,
    ): Verdict {
        $ask = fn(string $option): mixed => $options[$option] === null ? null : $options[$option]($request);
        if (isset($this->holds[$identity]) || $ask('skip') || ($cost = $ask('cost') ?? 1) === 0) {
            return new Verdict();
        }
        $arguments = ['key' => self::text($ask('key')), 'tier' => $ask('tier'), ...$arrival()];
        $arguments[is_array($cost) ? 'costs' : 'cost'] = $cost;
        try {
            $hold = $gate->admit([...$arguments, 'address' => self::peer($arguments['address'])]);
        } catch (InvalidArgumentException | RateLimiterException $failure) {
            $verdict = Verdict::failed($failure);
            $log($failure->getMessage());
            return $verdict;
        }
        if ($hold->result->error !== null) {
            $log($hold->result->error);
        }
        $this->headers = $hold->headers(...array_values($this->holds));
        if (!$hold->result->accepted) {
            return Verdict::refused($hold->result);
        }
        $this->holds[$identity] = $hold;
        return new Verdict(hold: $hold, log: $log);
    }

    private static function text(string|int|Stringable|null $key): ?string
    {
        return $key === null ? null : (string) $key;
    }

    /** A connection on a Unix socket has no address, and counts as 127.0.0.1, as in the server. */
    private static function peer(?string $address): string
    {
        return $address === null || $address === '' || str_starts_with($address, 'unix:') ? '127.0.0.1' : $address;
    }
}
