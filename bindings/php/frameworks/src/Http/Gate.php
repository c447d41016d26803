<?php

declare(strict_types=1);

namespace Ration\Http;

use Closure;
use Ration\Hold;
use Ration\Limiter;

/** Which limits an HTTP request has to pass, and where they are counted. It knows no framework. */
final class Gate
{
    /**
     * @param Closure(): Limiter $limiter called for each request, so that an edited policy file is
     *                                    noticed, and a store that cannot be opened is a 503
     * @param string|(Closure(): string)|null $policy the one that applies, else all whose `match` fits
     */
    public function __construct(
        private readonly Closure $limiter,
        private readonly string|Closure|null $policy = null,
    ) {
    }

    /**
     * One rule for each client. It counts apart from every other gate, unless they name one $policy.
     *
     * @param ?list<string> $trustedProxies addresses and networks; by default, loopback
     * @param ?object $clock as for a Limiter
     */
    public static function forRule(
        string $rule,
        #[\SensitiveParameter] ?string $store = null,
        ?array $trustedProxies = null,
        ?string $policy = null,
        ?string $namespace = null,
        ?object $clock = null,
    ): self {
        $caller = Place::callerWith($rule);
        $name = static function () use (&$policy, $rule, $caller): string {
            return $policy ??= Limiter::namePolicy($rule, Place::application() . ' ' . Place::inSource(...$caller));
        };
        $open = self::opener(fn(): Limiter => new Limiter($store, $clock, namespace: $namespace), $clock);
        $server = $trustedProxies === null ? [] : ['trusted_proxies' => $trustedProxies];
        return new self(fn(): Limiter => $open()->withPolicies([$name() => ['limits' => $rule]], $server), $name);
    }

    public static function forPolicyFile(
        string $path,
        #[\SensitiveParameter] ?string $store = null,
        ?string $policy = null,
        ?string $namespace = null,
        ?object $clock = null,
    ): self {
        $open = fn(): Limiter => Limiter::fromPolicyFile($path, $store, $clock, namespace: $namespace);
        return new self(self::opener($open, $clock), $policy);
    }

    /**
     * @internal
     * @param array<string, mixed> $arguments those of Limiter::admit(), by name
     */
    public function admit(#[\SensitiveParameter] array $arguments): Hold
    {
        $policy = $this->policy instanceof Closure ? ($this->policy)() : $this->policy;
        return ($this->limiter)()->admit(...$arguments, policy: $policy);
    }

    /**
     * A limiter with a clock has a store of its own, so it is opened once.
     *
     * @param Closure(): Limiter $open
     * @return Closure(): Limiter
     */
    private static function opener(Closure $open, ?object $clock): Closure
    {
        $kept = $clock === null ? null : $open();
        return fn(): Limiter => $kept ?? $open();
    }
}
