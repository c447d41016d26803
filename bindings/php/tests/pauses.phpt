--TEST--
Limits obey someone else's response, an operator's orders, and their namespace
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\Limiter;

on_each_store(function (Limiter $limiter) {
    $api = $limiter->limit('api', '100/h');
    $responses = [
        [200, ['RateLimit' => '"a";r=5;t=600']],
        [429, ['retry-after' => ['600']]],
        [429, ['HTTP/1.1 429 Too Many Requests', 'Retry-After: 1200']],
        [503, ['Retry-After' => gmdate(DATE_RFC7231, time() + 1800)]],
        [200, ['RateLimit' => '"a";r=0;t=2400']],
        [200, ['X-RateLimit-Remaining' => '0', 'X-RateLimit-Reset' => (string) (time() + 3000)]],
    ];
    foreach ($responses as $response) {
        echo round($api->observe(...$response) / 600), ' ';
        show($api->take(), 'blocked');
        $api->unblock();
    }
    sum_of_processes(1, fn() => $api->block(60));
    show($api->take(), 'blocked');

    echo "networks and tiers\n";
    file_put_contents('tiers.txt', "192.0.2.7 pro\n");
    $limiter = $limiter->withPolicies(['site' => [
        'match' => '/*', 'limits' => '5/h', 'tier.pro' => '50/h', 'tier.top' => '500/h',
        'tiers' => realpath('tiers.txt'),
    ]]);
    $visit = fn() => show($limiter->takeAll($limiter->match('GET', '/', '192.0.2.7')->limits), 'limit', 'blocked');
    var_dump($limiter->block('192.0.2.0/24', 600));
    $visit();
    var_dump($limiter->unblock('192.0.2.0/24'), $limiter->overrideTier('site', '192.0.2.7', 'top', 600));
    $visit();
    show($limiter->policy('site', '192.0.2.7')->take(), 'limit');
    echo json_encode(array_column($limiter->overrides(), 'tier', 'key')), "\n";
    var_dump($limiter->overrideTier('site', '192.0.2.7', null));
    $visit();

    echo "a block under one policy\n";
    $limiter->policy('site', '192.0.2.7')->block(600);
    $visit();
    var_dump($limiter->unblock('192.0.2.7'), $limiter->unblock('192.0.2.7'));
    $visit();
});

echo "namespaces\n";
file_put_contents('site.ini', "[policy api]\nlimits = 1/h\n");
$take = fn(Limiter $limiter) => show($limiter->limit('k', '9/h')->take());
array_map($take, [new Limiter(), new Limiter(namespace: 'shop'), $file = Limiter::fromPolicyFile('site.ini')]);
$take(Limiter::fromPolicyFile('site.ini', namespace: 'shop'));
show($file->policy('api', 'k')->and((new Limiter())->limit('k', '9/h'))->take());
--EXPECTF--
0 accepted blocked=false
1 refused blocked=true
2 refused blocked=true
3 refused blocked=true
4 refused blocked=true
5 refused blocked=true
refused blocked=true
networks and tiers
int(600)
refused limit=50 blocked=true
bool(true)
bool(false)
accepted limit=500 blocked=false
accepted limit=500
{"192.0.2.7":"top"}
bool(true)
accepted limit=50 blocked=false
a block under one policy
refused limit=50 blocked=true
bool(true)
bool(false)
accepted limit=50 blocked=false
namespaces
accepted used=1
accepted used=1
accepted used=2
accepted used=2
accepted used=1
