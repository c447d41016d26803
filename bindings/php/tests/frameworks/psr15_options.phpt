--TEST--
The PSR-15 middleware is told of users and costs, sees responses, and stacks
--EXTENSIONS--
ration
psr
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/psr15.inc';

use Ration\Http\Gate;
use Ration\Psr15\RateLimit;

ini_set('error_log', 'errors.log');
$factory = new Nyholm\Psr7\Factory\Psr17Factory();
$send = function (array $stack, string $line = 'GET /', array $server = [], ?Closure $to = null) use ($factory) {
    $server += ['REMOTE_ADDR' => '192.0.2.7'];
    $request = $factory->createServerRequest(...explode(' ', $line), serverParams: $server);
    return dispatch($request, $stack, $to ?? fn() => $factory->createResponse());
};
$status = fn(...$request) => $send(...$request)->getStatusCode();
$answering = fn(int $code) => fn() => $factory->createResponse($code);
$told = fn(string $name) => fn($request) => $request->getServerParams()[$name] ?? null;

file_put_contents('options.ini', <<<END
    [policy api]
    match = /v1/*
    limits = 2/h
    tier.pro = 100/h
    [policy model]
    match = /model
    limits = 1000 tokens/h
    [policy login]
    match = POST /login, POST /shop/reset
    limits = 1/h
    refund = 2xx
    [policy probes]
    match = /probe
    limits = 2/h
    count = 404, 500
    END);
$options = ['key' => $told('user'), 'tier' => $told('tier'), 'cost' => $told('cost'), 'skip' => $told('skip')];
$site = [new RateLimit(Gate::forPolicyFile('options.ini'), $factory, ...$options)];
$api = fn(mixed ...$server) => $status($site, 'GET /v1/x', $server);
show_statuses('key', $api(user: 7), $api(user: '7', REMOTE_ADDR: '192.0.2.8'), $api(user: 7), $api(user: 8), $api());
show_statuses('tier, skip, no cost', $api(user: 7, tier: 'pro'), $api(user: 7, skip: true), $api(user: 7, cost: 0));
show_statuses('cost', $api(user: 9, cost: 3), $api(user: 9, cost: 2), $api(user: 9));
show_thrown(fn() => $api(tier: 'gold'));
show_statuses('an unreadable request', dispatch(
    $factory->createServerRequest('GET', '/v1/x')->withHeader('X-Forwarded-For', 'unknown'),
    $site,
    $answering(200),
)->getStatusCode());

$model = fn(Closure $to) => $send($site, 'GET /model', ['cost' => ['tokens' => 500]], $to)->getHeaderLine('RateLimit');
$settling = function ($request) use ($factory) {
    $request->getAttribute('ration.hold')->settle(costs: ['tokens' => 10]);
    return $factory->createResponse();
};
echo $model($settling), ' ', $model($settling), "\n";

$login = fn(int $code) => $status($site, 'POST /login', to: $answering($code));
show_statuses('refund', $login(200), $login(200), $login(401), $login(200));
show_thrown(fn() => $send($site, 'GET /probe', to: fn() => throw new Exception('a 500')));
$probe = fn(int $code) => $status($site, 'GET /probe', to: $answering($code));
show_statuses('count', $probe(200), $probe(200), $probe(404), $probe(200));

$mounted = [new RateLimit(Gate::forPolicyFile('options.ini'), $factory, mount: '/shop')];
show_statuses(
    'a prefix',
    $status($site, 'POST /shop/login'),
    $status($site, 'POST /shop/login', ['SCRIPT_NAME' => '/shop/index.php']),
    $status($site, 'POST /login', ['REQUEST_URI' => '/shop/login?a']),
    $status($site, 'POST /reset', ['REQUEST_URI' => '/shop/reset']),
    $status($mounted, 'POST /shop/login'),
    $status($mounted, 'POST /reset'),
);

echo "stacked\n";
$tight = new RateLimit(Gate::forRule('2/h', policy: 'tight'), $factory);
$wide = new RateLimit(Gate::forRule('9/h', policy: 'wide'), $factory);
foreach ([[$tight, $wide, $tight], [$wide, $tight], [$wide, $tight]] as $stack) {
    $response = $send($stack);
    echo $response->getStatusCode(), ' ', $response->getHeaderLine('RateLimit'), ' ';
    echo $response->getHeaderLine('RateLimit-Policy'), "\n";
}

echo "refusals\n";
$clock = new Clock();
$own = [new RateLimit(Gate::forRule('1/h', clock: $clock), $factory, onRefused: fn($request, $result) =>
    $factory->createResponse()->withHeader('X-Wait', (string) $result->retryAfter))];
$send($own);
$response = $send($own);
echo $response->getStatusCode(), " {$response->getHeaderLine('X-Wait')} {$response->getHeaderLine('Retry-After')}\n";
$clock->move('+1 hour');
$busy = (new Ration\Limiter())->limit('busy', '1/h');
$busy->take();
show_statuses('later', $status($own));
$response = $send([$wide], to: fn() => $busy->hold());
echo $response->getStatusCode(), " {$response->getHeaderLine('RateLimit')}\n";

$job = [new RateLimit(Gate::forRule('1 concurrent'), $factory)];
$unsized = new class (fopen('php://memory', 'r')) extends Slim\Psr7\Stream {
    public function getSize(): ?int
    {
        return null;
    }
};
$send($job, to: fn() => $factory->createResponse()->withBody($unsized));
$streaming = $status($job);
unset($unsized);
show_statuses('a stream', $streaming, $status($job));

register_shutdown_function(fn() => show_statuses('after a fatal error', $status($job)));
ini_set('memory_limit', '8M');
$send($job, to: fn() => str_repeat('x', 1 << 24));
--EXPECTF--
key: 200 200 429 200 200
tier, skip, no cost: 200 200 200
cost: 413 200 429
InvalidArgumentException: no policy has a tier "gold"%s
an unreadable request: 400
"model";r=500;t=%d "model";r=490;t=%d
refund: 200 200 401 429
Exception: a 500
count: 200 200 404 429
a prefix: 200 429 429 429 429 429
stacked
200 "tight";r=1;t=%d "tight";q=2;w=3600, "wide";q=9;w=3600
200 "tight";r=0;t=%d "wide";q=9;w=3600, "tight";q=2;w=3600
429 "tight";r=0;t=%d "wide";q=9;w=3600, "tight";q=2;w=3600
refusals
429 3600 3600
later: 200
429 "default";r=0;t=%d
a stream: 429 200
%AFatal error: Allowed memory size%s
after a fatal error: 200
