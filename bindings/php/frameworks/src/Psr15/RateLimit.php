<?php

declare(strict_types=1);

namespace Ration\Psr15;

use Psr\Http\Message\ResponseFactoryInterface;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Psr\Http\Server\MiddlewareInterface;
use Psr\Http\Server\RequestHandlerInterface;
use Psr\Log\LoggerInterface;
use Ration\Http\Gate;
use Ration\Http\Verdict;

final class RateLimit implements MiddlewareInterface
{
    /** Without a $logger, failures of the store go to error_log(). */
    public function __construct(
        private readonly Gate $gate,
        private readonly ResponseFactoryInterface $responses,
        private readonly ?LoggerInterface $logger = null,
    ) {
    }

    public function process(ServerRequestInterface $request, RequestHandlerInterface $handler): ResponseInterface
    {
        $verdict = $this->admit($request);
        try {
            $response = $verdict->status === null ? $handler->handle($request) : $this->refusal($verdict);
        } finally {
            $verdict->release();
        }
        // Middleware further in has the last word, since the refusal may be its own.
        foreach ($verdict->headers as $name => $value) {
            $response = $response->hasHeader($name) ? $response : $response->withHeader($name, $value);
        }
        return $response;
    }

    private function admit(ServerRequestInterface $request): Verdict
    {
        $uri = $request->getUri();
        return $this->gate->admit(
            $request->getMethod(),
            '/' . ltrim($uri->getPath(), '/') . '?' . $uri->getQuery(),
            $request->getServerParams()['REMOTE_ADDR'] ?? null,
            $request->getHeaders(),
            $uri->getHost(),
            $this->log(...),
        );
    }

    private function refusal(Verdict $verdict): ResponseInterface
    {
        // Some factories fill in a Content-Type of their own.
        $response = $this->responses->createResponse((int) $verdict->status)->withoutHeader('Content-Type');
        $response->getBody()->write($verdict->body);
        return $response;
    }

    private function log(string $message): void
    {
        $this->logger === null ? error_log("ration: $message") : $this->logger->error("ration: $message");
    }
}
