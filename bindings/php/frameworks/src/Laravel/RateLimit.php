<?php

declare(strict_types=1);

namespace Ration\Laravel;

use Closure;
use Illuminate\Contracts\Container\Container;
use Illuminate\Http\Request;
use Illuminate\Http\Response;
use Psr\Log\LoggerInterface;
use Ration\Http\Gate;
use Ration\Http\Verdict;
use Ration\Limiter;
use Symfony\Component\HttpFoundation\Response as BaseResponse;
use Symfony\Component\HttpFoundation\StreamedResponse;

/**
 * In place of Laravel's throttle, which checks and counts in two steps and so cannot be exact on any
 * cache. It counts with the container's Ration\Limiter.
 */
final class RateLimit
{
    /** The request's attribute for the verdicts that wait for terminate(). */
    private const STREAMING = 'ration.streaming';

    public function __construct(private readonly Container $container)
    {
    }

    /**
     * @param Closure(Request): BaseResponse $next
     * @param string ...$parameters rules, or the name of a policy; with none, all policies that match
     */
    public function handle(Request $request, Closure $next, string ...$parameters): BaseResponse
    {
        $verdict = $this->admit($this->gate(implode(',', $parameters)), $request);
        $response = null;
        try {
            $response = $verdict->status === null ? $next($request) : new Response($verdict->body, $verdict->status);
        } finally {
            // A streamed response does its work while it is sent.
            if ($response instanceof StreamedResponse) {
                $request->attributes->set(self::STREAMING, [...self::streaming($request), $verdict]);
            } else {
                $verdict->release();
            }
        }
        // Middleware further in has the last word, since the refusal may be its own.
        foreach ($verdict->headers as $name => $value) {
            if (!$response->headers->has($name)) {
                $response->headers->set($name, $value);
            }
        }
        return $response;
    }

    /** Laravel calls this once the response has been sent. */
    public function terminate(Request $request): void
    {
        foreach (self::streaming($request) as $verdict) {
            $verdict->release();
        }
    }

    /** @return list<Verdict> */
    private static function streaming(Request $request): array
    {
        return $request->attributes->get(self::STREAMING, []);
    }

    private function gate(string $parameter): Gate
    {
        $limiter = fn(): Limiter => $this->container->make(Limiter::class);
        // A rule has a slash, a space or a comma, and a policy's name has none.
        if (strpbrk($parameter, '/ ,') === false) {
            return new Gate($limiter, $parameter === '' ? null : $parameter);
        }
        $name = Gate::nameOf($parameter);
        return new Gate(fn(): Limiter => $limiter()->withPolicies([$name => ['limits' => $parameter]]), $name);
    }

    private function admit(Gate $gate, Request $request): Verdict
    {
        return $gate->admit(
            $request->getMethod(),
            // Not the request's URI, in which /index.php/login would escape a match of /login.
            $request->getPathInfo() . '?' . $request->server->get('QUERY_STRING'),
            $request->ip(),
            array_map(self::lines(...), $request->headers->all()),
            $request->getHost(),
            fn(string $message) => $this->container->make(LoggerInterface::class)->error("ration: $message"),
        );
    }

    /**
     * Laravel lets a header's value be null or a number.
     *
     * @param list<mixed> $values
     * @return list<string>
     */
    private static function lines(array $values): array
    {
        return array_map(strval(...), $values);
    }
}
