<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use Ration\Exception\RateLimiterException;
use Ration\Limiter;
use Ration\LimiterResult;
use Ration\Limits;

/** Decides on HTTP requests as the server does. It knows no framework; each middleware wraps one. */
final class Gate
{
    private const MAX_NAME_LENGTH = 64;

    /**
     * @param Closure(): Limiter $limiter called for each request, so that an edited policy file is
     *                                    noticed, and a store that cannot be opened is a 503
     * @param ?string $policy the one that applies; without it, all whose `match` fits
     */
    public function __construct(private readonly Closure $limiter, private readonly ?string $policy = null)
    {
    }

    /**
     * One rule for each client. It is counted under the name $policy, by default nameOf($rule).
     *
     * @param ?list<string> $trustedProxies addresses and networks; by default, loopback
     */
    public static function forRule(
        string $rule,
        #[\SensitiveParameter] ?string $store = null,
        ?array $trustedProxies = null,
        ?string $policy = null,
    ): self {
        $policy ??= self::nameOf($rule);
        $policies = [$policy => ['limits' => $rule]];
        $server = $trustedProxies === null ? [] : ['trusted_proxies' => $trustedProxies];
        return new self(fn(): Limiter => (new Limiter($store))->withPolicies($policies, $server), $policy);
    }

    public static function forPolicyFile(
        string $path,
        #[\SensitiveParameter] ?string $store = null,
        ?string $policy = null,
    ): self {
        return new self(fn(): Limiter => Limiter::fromPolicyFile($path, $store), $policy);
    }

    /**
     * "100-min" for "100/min", so that gates with different rules keep different counts. A hash stands
     * for what a name cannot hold, such as the sign of tz=+05:30. Python and Node make the same names.
     */
    public static function nameOf(string $rule): string
    {
        $name = trim((string) preg_replace('/[^a-z0-9.]+/', '-', strtolower($rule)), '-.');
        if ($name !== '' && strlen($name) <= self::MAX_NAME_LENGTH && !str_contains($rule, '+')) {
            return $name;
        }
        $suffix = '-' . substr(hash('sha256', $rule), 0, 8);
        return (substr($name, 0, self::MAX_NAME_LENGTH - strlen($suffix)) ?: 'rule') . $suffix;
    }

    /**
     * Takes for one request.
     *
     * @param string $target "/path?query", as the application routes by it
     * @param ?string $address of the connection's other end
     * @param array<string, string|list<string>> $headers
     * @param Closure(string): mixed $log is told of each failure of the store
     */
    public function admit(
        string $method,
        string $target,
        ?string $address,
        #[\SensitiveParameter] array $headers,
        ?string $host,
        Closure $log,
    ): Verdict {
        try {
            $limiter = ($this->limiter)();
            $match = $limiter->match($method, $target, self::peer($address), $headers, $host, $this->policy);
            $result = $limiter->takeAll($match->limits, headers: true);
        } catch (RateLimiterException $failure) {
            $log($failure->getMessage());
            return Verdict::failed($failure);
        }
        if ($result->error !== null) {
            $log($result->error);
        }
        if (!$result->accepted) {
            return Verdict::refused($result);
        }
        $holdsLease = array_filter(array_column($result->limits, 'receipt')) !== [];
        return Verdict::accepted($result, $holdsLease ? fn() => self::release($match->limits, $result, $log) : null);
    }

    /** A connection on a Unix socket has no address, and counts as 127.0.0.1, as in the server. */
    private static function peer(?string $address): string
    {
        return $address === null || $address === '' || str_starts_with($address, 'unix:') ? '127.0.0.1' : $address;
    }

    /**
     * The work is done by now, so a failure is only logged. The lease then runs out.
     *
     * @param list<Limits> $taken
     * @param Closure(string): mixed $log
     */
    private static function release(array $taken, LimiterResult $result, Closure $log): void
    {
        foreach ($taken as $index => $limits) {
            $receipt = $result->limits[$index]->receipt;
            try {
                if ($receipt !== null) {
                    $limits->release($receipt);
                }
            } catch (RateLimiterException $failure) {
                $log($failure->getMessage());
            }
        }
    }
}
