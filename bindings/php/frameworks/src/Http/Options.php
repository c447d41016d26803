<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use Stringable;

/**
 * What the application says of each request. Each is a function of the framework's request.
 *
 * @internal
 */
final class Options
{
    public function __construct(
        private readonly ?Closure $key,
        private readonly ?Closure $tier,
        private readonly ?Closure $cost,
        private readonly ?Closure $skip,
    ) {
    }

    public static function from(?callable ...$functions): self
    {
        return new self(...array_map(fn($function) => $function === null ? null : $function(...), $functions));
    }

    /** @return ?array<string, mixed> arguments of Limiter::admit(), or null if the request is free */
    public function of(object $request): ?array
    {
        if ($this->skip?->__invoke($request) || ($cost = $this->cost?->__invoke($request) ?? 1) === 0) {
            return null;
        }
        return [
            'key' => self::text($this->key?->__invoke($request)),
            'tier' => $this->tier?->__invoke($request),
            is_array($cost) ? 'costs' : 'cost' => $cost,
        ];
    }

    private static function text(string|int|Stringable|null $key): ?string
    {
        return $key === null ? null : (string) $key;
    }
}
