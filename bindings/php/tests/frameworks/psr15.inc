<?php

use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Psr\Http\Server\RequestHandlerInterface;

require_once 'Nyholm/Psr7/autoload.php';
require_once 'Slim/Psr7/autoload.php';

/** Runs the request through the middleware, outermost first, and then the function. */
function dispatch(ServerRequestInterface $request, array $middleware, Closure $handle): ResponseInterface
{
    $first = array_shift($middleware);
    return $first?->process($request, new Handler(fn($request) => dispatch($request, $middleware, $handle)))
        ?? $handle($request);
}

final class Handler implements RequestHandlerInterface
{
    public function __construct(private Closure $handle)
    {
    }

    public function handle(ServerRequestInterface $request): ResponseInterface
    {
        return ($this->handle)($request);
    }
}
