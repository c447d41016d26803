<?php

declare(strict_types=1);

namespace Ration\Laravel;

use Closure;
use Illuminate\Cache\RateLimiter as NamedLimiters;
use Illuminate\Cache\RateLimiting\Unlimited;
use Illuminate\Contracts\Auth\Middleware\AuthenticatesRequests;
use Illuminate\Contracts\Container\Container;
use Illuminate\Http\Exceptions\ThrottleRequestsException;
use Illuminate\Http\Request;
use Illuminate\Support\Arr;
use InvalidArgumentException;
use Ration\Exception\RateLimiterException;
use Ration\Http\Gate;
use Ration\Http\Place;
use Ration\Limiter;
use ReflectionFunction;
use Symfony\Component\HttpFoundation\Response;

/**
 * From the middleware's parameters to what one request has to pass.
 *
 * @internal
 * @phpstan-type Check array{identity: string, gate: Gate, key: Closure, respond?: ?Closure}
 */
final class Checks
{
    private readonly Closure $key;

    /** Tells a limit by team from the same one by user. */
    private readonly string $keyPlace;

    public function __construct(
        private readonly Container $container,
        private readonly Request $request,
        ?callable $key,
    ) {
        $this->key = $key === null ? fn(): mixed => $this->request->user()?->getAuthIdentifier() : $key(...);
        $source = $key === null ? null : new ReflectionFunction($this->key);
        $this->keyPlace = $source ? Place::inSource("{$source->getFileName()}", (int) $source->getStartLine()) : '';
    }

    /**
     * @param list<string> $parameters
     * @return list<Check>|Response a named limiter may answer by itself
     */
    public function of(array $parameters): array|Response
    {
        $this->chooseGuard();
        $name = $parameters[0] ?? null;
        if (strpbrk($name ?? '', '/ ') !== false) {
            return [$this->ofRules($parameters)];
        }
        if (count($parameters) === 1 && !$this->isPolicy($name)) {
            $named = $this->container->bound(NamedLimiters::class)
                ? $this->container->make(NamedLimiters::class)->limiter($name)
                : null;
            if ($named !== null) {
                return $this->ofNamed($name, $named($this->request));
            }
            if (is_numeric($name) || str_contains($name, '|')) {
                return [$this->ofNumbers($name)];
            }
        }
        $gate = new Gate($this->limiter(...), $name ?: null);
        return count($parameters) > 1
            ? [$this->ofNumbers(...$parameters)]
            : [['identity' => "policy $name $this->keyPlace", 'gate' => $gate, 'key' => $this->key]];
    }

    /** @param list<string> $parameters rules, and perhaps policy=NAME */
    private function ofRules(array $parameters): array
    {
        $place = $this->placeOf(':' . implode(',', $parameters));
        $name = str_starts_with(end($parameters), 'policy=') ? substr(array_pop($parameters), strlen('policy=')) : null;
        $rules = implode(',', $parameters);
        return $this->check($name ?? $this->name($rules, $place), $rules);
    }

    /** As in throttle:60,1, whose routes share a count unless their prefixes differ. */
    private function ofNumbers(string $most, string $minutes = '1', string $prefix = ''): array
    {
        $user = $this->request->user();
        $domain = $user === null ? $this->request->route()?->getDomain() : '';
        $name = $this->name('throttle', "$most $minutes $prefix $domain");
        $most = str_contains($most, '|') ? explode('|', $most, 2)[$user ? 1 : 0] : $most;
        $most = is_numeric($most) || $user === null ? $most : $user->$most;
        return $this->throttle($name, (int) $most, (float) $minutes * 60);
    }

    /** @return list<Check>|Response */
    private function ofNamed(string $name, mixed $limits): array|Response
    {
        if ($limits instanceof Response) {
            return $limits;
        }
        $checks = [];
        foreach (array_values(Arr::wrap($limits)) as $index => $limit) {
            if (!$limit instanceof Unlimited) {
                $seconds = $limit->decaySeconds ?? $limit->decayMinutes * 60;
                $checks[] = [
                    ...$this->throttle($this->name($name, "limiter $name $index"), (int) $limit->maxAttempts, $seconds),
                    // Everyone shares the empty key, and a key may be a token.
                    'key' => fn(): string => hash('sha256', (string) $limit->key),
                    'respond' => $limit->responseCallback ? ($limit->responseCallback)(...) : null,
                ];
            }
        }
        return $checks;
    }

    /** Its clients expect the header fields that throttle sends. */
    private function throttle(string $name, int $most, float $seconds): array
    {
        if ($most < 1) {
            throw new ThrottleRequestsException('Too Many Attempts.');
        }
        $rule = sprintf('%d/%dms', $most, round($seconds * 1000));
        return $this->check($name, $rule, ['headers' => 'x-ratelimit']);
    }

    /** @param array<string, string> $server */
    private function check(string $name, string $rules, array $server = []): array
    {
        $limiter = fn(): Limiter => $this->limiter()->withPolicies([$name => ['limits' => $rules]], $server);
        return ['identity' => "$name $rules $this->keyPlace", 'gate' => new Gate($limiter, $name), 'key' => $this->key];
    }

    /** Most applications keep the package name that they were made with, so it is not enough. */
    private function name(string $rules, string $place): string
    {
        $config = $this->container->make('config');
        $application = Place::application() . " {$config->get('app.name')} {$config->get('app.url')}";
        return Limiter::namePolicy($rules, "$application $place $this->keyPlace");
    }

    /** Where the middleware whose parameters end so is listed: for all routes, in a group, or on one route. */
    private function placeOf(string $ending): string
    {
        $route = $this->request->route();
        if ($route === null) {
            return 'every route';
        }
        $isThis = fn(mixed $middleware): bool => is_string($middleware) && str_ends_with($middleware, $ending);
        $groups = $this->container->make('router')->getMiddlewareGroups();
        $listed = array_filter($route->gatherMiddleware(), is_string(...));
        while (($name = array_shift($listed)) !== null) {
            if (array_filter($groups[$name] ?? [], $isThis) !== []) {
                return "group $name";
            }
            array_push($listed, ...array_filter($groups[$name] ?? [], is_string(...)));
            unset($groups[$name]);
        }
        return implode('|', $route->methods()) . " {$route->getDomain()}/{$route->uri()}";
    }

    /**
     * Laravel sorts throttle behind `auth:GUARD`, but this may come before it. So it chooses the guard
     * as that is about to, and $request->user() is the same here as there.
     */
    private function chooseGuard(): void
    {
        $route = $this->request->route();
        foreach ($route ? $this->container->make('router')->gatherRouteMiddleware($route) : [] as $middleware) {
            [$class, $guards] = explode(':', is_string($middleware) ? $middleware : '', 2) + [1 => null];
            $authenticates = $guards !== null && is_subclass_of($class, AuthenticatesRequests::class);
            foreach ($authenticates ? explode(',', $guards) : [] as $guard) {
                if ($this->request->user($guard) !== null) {
                    $this->container->make('auth')->shouldUse($guard);
                    return;
                }
            }
        }
    }

    /** A store that cannot be opened is for the gate to report. */
    private function isPolicy(string $name): bool
    {
        try {
            $this->limiter()->policy($name, '-');
        } catch (InvalidArgumentException) {
            return false;
        } catch (RateLimiterException) {
        }
        return true;
    }

    private function limiter(): Limiter
    {
        return $this->container->make(Limiter::class);
    }
}
