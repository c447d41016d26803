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
    $batch = [[$both['team'], ['tokens' => 7]], $limiter->limit('', '1/h'), [$limiter->limit('c', '3/h'), 3]];
    $batch[] = [$batch[2][0], 4];
    foreach ($limiter->takeBatch($batch, returnExceptions: true) as $result) {
        echo $result instanceof Exception ? $result->getCode() : "used=$result->used", "\n";
    }
    show_thrown(fn() => $limiter->takeBatch($batch));
    $many = array_fill(0, 150, $limiter->limit('many', '100/h'));
    var_dump(array_sum(array_column($limiter->takeBatch($many), 'accepted')));

    echo "joined\n";
    $joined = $limiter->policy('user', 'bob')->and($both['team'])->and('bob', '1 concurrent lease=1h');
    $taken = $joined->take(costs: ['tokens' => 1]);
    $used($taken->limits);
    $refused = $joined->take(costs: ['tokens' => 1]);
    show($refused, 'binding');
    var_dump($joined->giveBackReceipt($refused->receipt), $joined->giveBackReceipt($taken->receipt));
    $used($joined->peek()->limits);

    echo "a booking is cancelled by its receipt\n";
    $paced = $limiter->limit('paced', '1/h bucket');
    $paced->take();
    $booking = $paced->book(wait: 7200);
    var_dump($booking->delayMs > 0, $paced->giveBackReceipt($booking->receipt), $paced->peek()->retryAfter <= 3600);
});
--EXPECTF--
{"team":30,"user":1}
refused binding=1 limit=2
refused binding=1
bool(true)
accepted used=35
InvalidArgumentException: %stokens%s
InvalidArgumentException: no rule counts the unit "tokens"%s
InvalidArgumentException: no rule counts the unit "tokens"%s
accepted limits=[]
a batch
{"7":true,"8":true,"last":false}
[]
used=42
0
used=3
413
InvalidArgumentException: the key is empty
int(100)
joined
[1,50,1]
refused binding=2
bool(false)
bool(true)
[0,49,0]
a booking is cancelled by its receipt
bool(true)
bool(true)
bool(true)
