<?php

use Ration\Http\Gate;
use Ration\Psr15\RateLimit;

require __DIR__ . '/site.inc';
require __DIR__ . '/psr15.inc';

$responses = new Slim\Psr7\Factory\ResponseFactory();
$limit = fn(string $rule) => new RateLimit(
    Gate::forRule($rule),
    $responses,
    key: fn($request) => $request->getHeader('X-User')[0] ?? null,
    onRefused: fn($request, $result, $usual) => $usual->withHeader('Access-Control-Allow-Origin', '*'),
);
$plan = new RateLimit(
    Gate::forPolicyFile('site.ini', policy: 'plan'),
    $responses,
    key: fn($request) => $request->getHeader('X-Team')[0] ?? null,
    tier: fn($request) => $request->getHeader('X-Tier')[0] ?? null,
    cost: fn($request) => (int) ($request->getHeader('X-Cost')[0] ?? 1),
    skip: fn($request) => $request->hasHeader('X-Free'),
);
$routes = [
    '/api/plan' => [[$plan, $plan], fn() => $responses->createResponse()],
    '/api/upstream' => [[], fn() => $responses->createResponse(200, call_upstream())],
    '/api/search' => [[$limit('5/h')], fn() => $responses->createResponse()],
    '/api/report' => [[$limit('5/h')], fn() => $responses->createResponse()],
    '/api/login' => [[], fn() => $responses->createResponse((int) $_SERVER['QUERY_STRING'])],
    '/api/job' => [[$limit('1 concurrent lease=1s')], fn() => exit(work())],
];

$request = Slim\Psr7\Factory\ServerRequestFactory::createFromGlobals();
[$middleware, $handle] = $routes[$request->getUri()->getPath()];
$response = dispatch($request, [new RateLimit(Gate::forPolicyFile('site.ini'), $responses), ...$middleware], $handle);
http_response_code($response->getStatusCode());
foreach ($response->getHeaders() as $name => $lines) {
    array_map(fn($line) => header("$name: $line", replace: false), $lines);
}
echo $response->getBody();
