--TEST--
Several Limits pass together or not at all, or each by itself in a batch
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

on_each_store(function (Ration\Limiter $limiter) {
    $limiter = $limiter->withPolicies([
        'team' => ['limits' => '100 tokens/h'],
        'user' => ['limits' => ['9/d', '2/h']],
    ]);
    $both = ['team' => $limiter->policy('team', 'acme'), 'user' => $limiter->policy('user', 'alice')];
    $used = fn(array $results) => print(json_encode(array_map(fn($each) => $each->used, $results)) . "\n");

    $first = $limiter->takeAll($both, receipt: true, costs: ['tokens' => 30]);
    $used($first->limits);
    $limiter->takeAll($both, costs: ['tokens' => 30]);
    $third = $limiter->takeAll($both, costs: ['tokens' => 30]);
    show($third, 'binding', 'limit');
    show($third->limits['user'], 'binding');
    var_dump($third->limits['team']->accepted);
    $both['team']->settle($first->limits['team']->receipt, costs: ['tokens' => 5]);
    show($both['team']->peek(costs: ['tokens' => 0]));
    show_thrown(fn() => $limiter->takeAll($both, costs: ['token' => 30]));
    show_thrown(fn() => $limiter->takeAll([$both['user']], costs: ['tokens' => 30]));
    show_thrown(fn() => $limiter->takeBatch([$both['user']], costs: ['tokens' => 30]));
    show($limiter->takeAll([]), 'limits');

    echo "a batch\n";
    $keys = [7 => 'a', 8 => 'b', 'last' => 'a'];
    $results = $limiter->takeBatch(array_map(fn($key) => $limiter->limit($key, '3/h'), $keys), cost: 2);
    echo json_encode(array_map(fn($each) => $each->accepted, $results)), "\n";
    echo json_encode($limiter->takeBatch([])), "\n";
});
--EXPECTF--
{"team":30,"user":1}
refused binding=1 limit=2
refused binding=1
bool(true)
accepted used=35
InvalidArgumentException: %stokens%s
InvalidArgumentException: $costs names the unit "tokens", which no rule counts
InvalidArgumentException: $costs names the unit "tokens", which no rule counts
accepted limits=[]
a batch
{"7":true,"8":true,"last":false}
[]
