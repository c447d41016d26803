<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use InvalidArgumentException;
use Ration\Exception\RateLimiterException;
use Ration\Hold;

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
     * @param Closure(): array<string, mixed> $arrival the request, as arguments of Limiter::admit()
     * @param Closure(string): mixed $log
     */
    public function admit(
        string $identity,
        Gate $gate,
        Options $options,
        object $request,
        Closure $arrival,
        Closure $log,
    ): Verdict {
        if (isset($this->holds[$identity]) || ($terms = $options->of($request)) === null) {
            return Verdict::free();
        }
        $arguments = [...$arrival(), ...$terms];
        try {
            $hold = $gate->admit([...$arguments, 'address' => self::peer($arguments['address'])]);
        } catch (RateLimiterException $failure) {
            $log($failure->getMessage());
            return Verdict::failed($failure);
        } catch (InvalidArgumentException $mistake) {
            $verdict = Verdict::rejected($mistake);
            $log($mistake->getMessage());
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
        return Verdict::accepted($hold, $log);
    }

    /** A connection on a Unix socket has no address, and counts as 127.0.0.1, as in the server. */
    private static function peer(?string $address): string
    {
        return $address === null || $address === '' || str_starts_with($address, 'unix:') ? '127.0.0.1' : $address;
    }
}
