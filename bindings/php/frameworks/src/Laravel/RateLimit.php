<?php

declare(strict_types=1);

namespace Ration\Laravel;

use Closure;
use Illuminate\Contracts\Container\Container;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Http\Exceptions\HttpResponseException;
use Illuminate\Http\Exceptions\ThrottleRequestsException;
use Illuminate\Http\Request;
use Illuminate\Http\Response;
use Psr\Log\LoggerInterface;
use Ration\Exception\RefusedException;
use Ration\Http\Gate;
use Ration\Http\Visit;
use Ration\LimiterResult;
use Symfony\Component\HttpFoundation\BinaryFileResponse;
use Symfony\Component\HttpFoundation\Response as BaseResponse;
use Symfony\Component\HttpFoundation\StreamedResponse;
use Symfony\Component\HttpKernel\Exception\HttpExceptionInterface;
use Throwable;

/**
 * In place of Laravel's throttle, which checks and counts in two steps and so cannot be exact on any
 * cache. It counts with the container's Ration\Limiter.
 */
final class RateLimit
{
    /** The request's attribute for the verdicts that wait for terminate(). */
    private const STREAMING = 'ration.streaming';

    /** @var array<string, ?callable> */
    private readonly array $options;

    /**
     * $key, $tier, $cost and $skip are functions of the request. The key is by default the id of the
     * user who is logged in, and null is the client's address.
     *
     * @param ?callable $onRefused gets the request and the result, and may return a response
     */
    public function __construct(
        private readonly Container $container,
        ?callable $key = null,
        ?callable $tier = null,
        ?callable $cost = null,
        ?callable $skip = null,
        ?callable $onRefused = null,
    ) {
        $this->options = compact('key', 'tier', 'cost', 'skip', 'onRefused');
    }

    /** What Laravel renders as a 429, for ExceptionHandler::map(). */
    public static function throttled(RefusedException $refused): ThrottleRequestsException
    {
        return self::tooMany($refused->result->headers, $refused);
    }

    /**
     * @param Closure(Request): BaseResponse $next
     * @param string ...$parameters rules, a policy, or those of throttle; with none, all policies that match
     */
    public function handle(Request $request, Closure $next, string ...$parameters): BaseResponse
    {
        $handler = $this->container->make(ExceptionHandler::class);
        if (method_exists($handler, 'map')) {
            $handler->map(RefusedException::class, self::throttled(...));
        }
        $checks = (new Checks($this->container, $request, $this->options['key']))->of($parameters);
        if ($checks instanceof BaseResponse) {
            return $checks;
        }
        $outer = $request->attributes->get(Visit::ATTRIBUTE);
        $request->attributes->set(Visit::ATTRIBUTE, $visit = $outer ?? new Visit());
        foreach (array_reverse($checks) as $check) {
            $next = fn(Request $request): BaseResponse => $this->guard($request, $next, $visit, ...$check);
        }
        try {
            return self::withHeaders($next($request), $visit);
        } finally {
            $request->attributes->set(Visit::ATTRIBUTE, $outer);
        }
    }

    /** Laravel calls this once the response has been sent. */
    public function terminate(Request $request, BaseResponse $response): void
    {
        foreach ($request->attributes->get(self::STREAMING, []) as $verdict) {
            $verdict->finish($response->getStatusCode());
        }
    }

    /**
     * @param Closure(Request): BaseResponse $next
     * @param ?Closure $respond the response() of one of Laravel's named limiters
     */
    private function guard(
        Request $request,
        Closure $next,
        Visit $visit,
        string $identity,
        Gate $gate,
        Closure $key,
        ?Closure $respond = null,
    ): BaseResponse {
        $options = [...$this->options, 'key' => $key];
        $arrival = fn(): array => self::arrival($request);
        $verdict = $visit->admit($identity, $gate, $options, $request, $arrival, $this->log(...));
        if ($verdict->refusal !== null) {
            throw $this->refusal($request, $verdict->refusal, $visit, $respond);
        }
        if ($verdict->status !== null) {
            return new Response($verdict->body, $verdict->status, ['Content-Type' => $verdict->contentType]);
        }
        if ($verdict->hold !== null) {
            $request->attributes->set(Visit::HOLD, $verdict->hold);
        }
        try {
            $response = $next($request);
        } catch (Throwable $thrown) {
            $verdict->finish($thrown instanceof HttpExceptionInterface ? $thrown->getStatusCode() : 500);
            throw $thrown;
        }
        if ($response instanceof StreamedResponse || $response instanceof BinaryFileResponse) {
            $request->attributes->set(self::STREAMING, [...$request->attributes->get(self::STREAMING, []), $verdict]);
        } else {
            $verdict->finish($response->getStatusCode());
        }
        return $response;
    }

    private function refusal(Request $request, LimiterResult $result, Visit $visit, ?Closure $respond): Throwable
    {
        $onRefused = $this->options['onRefused'];
        $response = $respond?->__invoke($request, $visit->headers);
        if ($response === null && $onRefused !== null) {
            $response = $onRefused($request, $result);
            $response?->setStatusCode($response->getStatusCode() === 200 ? 429 : $response->getStatusCode());
        }
        return $response === null
            ? self::tooMany($visit->headers)
            : new HttpResponseException(self::withHeaders($response, $visit));
    }

    /** @param array<string, string> $headers */
    private static function tooMany(array $headers, ?Throwable $cause = null): ThrottleRequestsException
    {
        return new ThrottleRequestsException('Too Many Attempts.', $cause, $headers);
    }

    private static function withHeaders(BaseResponse $response, Visit $visit): BaseResponse
    {
        foreach ($visit->headers as $name => $value) {
            if (!$response->headers->has($name)) {
                $response->headers->set($name, $value);
            }
        }
        return $response;
    }

    /** @return array<string, mixed> */
    private static function arrival(Request $request): array
    {
        return [
            'method' => $request->getMethod(),
            // Not the request's URI, which may have the script's name in it.
            'target' => $request->getBasePath() . $request->getPathInfo() . '?' . $request->server->get('QUERY_STRING'),
            'mount' => rawurldecode($request->getBasePath()),
            'address' => $request->ip(),
            // Laravel lets a header's value be null or a number.
            'headers' => array_map(fn(array $values) => array_map(strval(...), $values), $request->headers->all()),
            'host' => $request->getHost(),
        ];
    }

    private function log(string $message): void
    {
        $this->container->make(LoggerInterface::class)->error("ration: $message");
    }
}
