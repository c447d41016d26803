<?php

use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Psr\Http\Server\RequestHandlerInterface;

require_once 'Nyholm/Psr7/autoload.php';
require_once 'Slim/Psr7/autoload.php';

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
