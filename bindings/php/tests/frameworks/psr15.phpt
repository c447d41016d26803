--TEST--
The PSR-15 middleware limits Nyholm's messages and Slim's alike
--EXTENSIONS--
ration
psr
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/psr15.inc';

use Ration\Http\Gate;
use Ration\Psr15\RateLimit;

$nyholm = new Nyholm\Psr7\Factory\Psr17Factory();
$slim = [new Slim\Psr7\Factory\ServerRequestFactory(), new Slim\Psr7\Factory\ResponseFactory()];
foreach (['nyholm' => [$nyholm, $nyholm], 'slim' => $slim] as $name => [$requests, $responses]) {
    ob_start();
    putenv("RATION_STORE=$scratch/$name?keys=1000");
    ini_set('error_log', "$name.log");
    $send = function (
        Gate $gate,
        string $line = 'GET http://site/',
        ?string $from = '192.0.2.7',
        array $headers = [],
        ?Handler $to = null,
    ) use (
        $requests,
        $responses,
    ) {
        $request = $requests->createServerRequest(...explode(' ', $line), serverParams: ['REMOTE_ADDR' => $from]);
        foreach ($headers as $header => $value) {
            $request = $request->withHeader($header, $value);
        }
        $to ??= new Handler(fn() => $responses->createResponse(200));
        return (new RateLimit($gate, $responses))->process($request, $to);
    };
    $status = fn(...$request) => $send(...$request)->getStatusCode();

    $gate = Gate::forRule('2/h');
    echo $send($gate)->getHeaderLine('RateLimit'), "\n";
    show_statuses('one rule', $status($gate), $status($gate), $status(Gate::forRule('1/h')));
    $response = $send(Gate::forRule('9/h'), to: new Handler(fn() => $send($gate)));
    echo $response->getHeaderLine('Content-Type'), ' ', $response->getHeaderLine('RateLimit'), ' ';
    echo $response->getBody();

    $behind = fn(Gate $gate, ?string $proxy) => array_map(
        fn($client) => $status($gate, from: $proxy, headers: ['X-Forwarded-For' => $client]),
        ['198.51.100.1', '198.51.100.2', '198.51.100.2'],
    );
    show_statuses('an unknown proxy', ...$behind(Gate::forRule('1/h', policy: 'a'), '10.0.0.1'));
    show_statuses('a trusted one', ...$behind(Gate::forRule('1/h', null, ['10.0.0.0/8'], 'b'), '10.0.0.1'));
    show_statuses('a Unix socket', ...$behind(Gate::forRule('1/h', policy: 'c'), 'unix:'));
    show_statuses('none trusted', ...$behind(Gate::forRule('1/h', trustedProxies: [], policy: 'd'), null));

    $gate = Gate::forRule('1 concurrent');
    show_thrown(fn() => $send($gate, to: new Handler(fn() => throw new Exception($status($gate) . ' inside'))));
    show_statuses('a lease is released', $status($gate), $status($gate));

    $gate = Gate::forPolicyFile('site.ini');
    $lines = ['POST http://site/login', 'POST http://site//Login/', 'GET http://site/login'];
    show_statuses('by match', ...array_map(fn($line) => $status($gate, $line), $lines));
    show_statuses('by name', $status(Gate::forPolicyFile('site.ini', policy: 'login')));
    $api = fn(string $key, int $project) =>
        $status($gate, "GET http://api.example.com?project=$project", headers: ['X-Api-Key' => $key]);
    show_statuses('by host, header and query', $api('a', 1), $api('a', 1), $api('a', 2), $api('b', 1));

    $down = "redis+unix://$scratch/nothing.sock";
    show_statuses('a store that fails', ...array_map(
        fn($store) => $status(Gate::forRule('1/h', $store)),
        ["$scratch/missing/store", $down, "$down?on_failure=accept", "$down?on_failure=refuse"],
    ));
    echo substr_count(file_get_contents("$name.log"), '] ration: '), " logged\n";
    show_thrown(fn() => $status(Gate::forRule('often')));
    $transcripts[] = preg_replace('/t=\d+/', 't=T', ob_get_clean());
}
echo implode("but with Slim's\n", array_unique($transcripts));
--EXPECTF--
"2-h-%x";r=1;t=T
one rule: 200 429 200
text/plain; charset=utf-8 "2-h-%x";r=0;t=T Too many requests
an unknown proxy: 200 429 429
a trusted one: 200 200 429
a Unix socket: 200 200 429
none trusted: 200 429 429
Exception: 429 inside
a lease is released: 200 200
by match: 200 429 200
by name: 429
by host, header and query: 200 429 200 200
a store that fails: 503 503 200 429
4 logged
InvalidArgumentException: %soften%s
