<?php

declare(strict_types=1);

namespace Ration\Psr15;

use Psr\Http\Message\ResponseFactoryInterface;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Psr\Http\Server\MiddlewareInterface;
use Psr\Http\Server\RequestHandlerInterface;
use Psr\Log\LoggerInterface;
use Ration\Exception\RefusedException;
use Ration\Http\Gate;
use Ration\Http\Verdict;
use Ration\Http\Visit;
use WeakMap;

final class RateLimit implements MiddlewareInterface
{
    /** @var ?WeakMap<object, list<object>> for each body that is still streamed, what finishes with it */
    private static ?WeakMap $streams = null;

    /** @var array<string, ?callable> */
    private readonly array $options;

    /**
     * $key, $tier, $cost and $skip are functions of the request. A key of null is the client's address.
     *
     * @param ?LoggerInterface $logger for failures of the store; by default error_log()
     * @param ?callable $onRefused gets the request, the result and the usual 429, and may return another
     * @param ?string $mount the path of the application, where the web server does not tell it
     */
    public function __construct(
        private readonly Gate $gate,
        private readonly ResponseFactoryInterface $responses,
        private readonly ?LoggerInterface $logger = null,
        ?callable $key = null,
        ?callable $tier = null,
        ?callable $cost = null,
        ?callable $skip = null,
        ?callable $onRefused = null,
        private readonly ?string $mount = null,
    ) {
        $this->options = compact('key', 'tier', 'cost', 'skip', 'onRefused');
    }

    public function process(ServerRequestInterface $request, RequestHandlerInterface $handler): ResponseInterface
    {
        $visit = $request->getAttribute(Visit::ATTRIBUTE) ?? new Visit();
        $arrival = fn(): array => $this->arrival($request);
        $identity = spl_object_hash($this);
        $verdict = $visit->admit($identity, $this->gate, $this->options, $request, $arrival, $this->log(...));
        $carrying = $request->withAttribute(Visit::ATTRIBUTE, $visit);
        $carrying = $verdict->hold === null ? $carrying : $carrying->withAttribute(Visit::HOLD, $verdict->hold);
        $response = null;
        try {
            $response = $verdict->status === null ? $handler->handle($carrying) : $this->answer($request, $verdict);
        } catch (RefusedException $refused) {
            $visit->headers = $refused->result->headers;
            $response = $this->answer($request, Verdict::refused($refused->result));
        } finally {
            self::finish($verdict, $response);
        }
        foreach ($visit->headers as $name => $value) {
            $response = $response->hasHeader($name) ? $response : $response->withHeader($name, $value);
        }
        return $response;
    }

    /** @return array<string, mixed> */
    private function arrival(ServerRequestInterface $request): array
    {
        $uri = $request->getUri();
        $server = $request->getServerParams();
        $path = '/' . ltrim($uri->getPath(), '/');
        $mount = $this->mount ?? self::scriptDirectory($server);

        // Middleware further out may have taken a prefix off the path.
        $sent = explode('?', $server['REQUEST_URI'] ?? '')[0];
        if ($sent !== $path && str_starts_with($sent, '/') && str_ends_with($sent, $path)) {
            [$path, $mount] = [$sent, rawurldecode(substr($sent, 0, -strlen($path)))];
        } elseif ($this->mount !== null && !str_starts_with(rawurldecode("$path/"), rtrim($mount, '/') . '/')) {
            $path = rtrim($mount, '/') . $path;
        }
        return [
            'method' => $request->getMethod(),
            'target' => $path . '?' . $uri->getQuery(),
            'mount' => rtrim($mount, '/'),
            'address' => $server['REMOTE_ADDR'] ?? null,
            'headers' => $request->getHeaders(),
            'host' => $uri->getHost(),
        ];
    }

    /**
     * "/api" for /api/index.php. PHP's own server passes off any path as the script's name.
     *
     * @param array<string, mixed> $server
     */
    private static function scriptDirectory(array $server): string
    {
        $name = $server['SCRIPT_NAME'] ?? '';
        $isScript = str_starts_with($name, '/') && basename($name) === basename($server['SCRIPT_FILENAME'] ?? $name);
        return $isScript ? dirname($name) : '';
    }

    private function answer(ServerRequestInterface $request, Verdict $verdict): ResponseInterface
    {
        $usual = $this->responses->createResponse((int) $verdict->status)
            ->withHeader('Content-Type', $verdict->contentType);
        $usual->getBody()->write($verdict->body);
        $onRefused = $verdict->refusal === null ? null : $this->options['onRefused'];
        $own = $onRefused === null ? null : $onRefused($request, $verdict->refusal, $usual);
        return $own?->getStatusCode() === 200 ? $own->withStatus(429) : $own ?? $usual;
    }

    /** A body of no known size does its work while it is sent, so the request lasts as long as that. */
    private static function finish(Verdict $verdict, ?ResponseInterface $response): void
    {
        $status = $response?->getStatusCode() ?? 500;
        $body = $response?->getBody();
        if ($verdict->hold === null || $body === null || $body->getSize() !== null) {
            $verdict->finish($status);
            return;
        }
        $ending = new class ($verdict, $status) {
            public function __construct(private readonly Verdict $verdict, private readonly int $status)
            {
            }

            public function __destruct()
            {
                $this->verdict->finish($this->status);
            }
        };
        self::$streams ??= new WeakMap();
        self::$streams[$body] = [...self::$streams[$body] ?? [], $ending];
    }

    private function log(string $message): void
    {
        $this->logger === null ? error_log("ration: $message") : $this->logger->error("ration: $message");
    }
}
