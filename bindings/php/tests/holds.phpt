--TEST--
A hold keeps its take for as long as its work runs
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\{Hold, Limiter};

on_each_store(function (Limiter $limiter) {
    $job = $limiter->limit('job', '1 concurrent lease=1h');
    $isFree = fn() => print($job->peek()->accepted ? "free\n" : "held\n");
    echo $job->hold(fn(Hold $hold) => "used {$hold->result->used}\n");
    $refusal = show_thrown(fn() => $job->hold(fn() => $job->hold(fn() => print("it ran\n"))));
    echo $refusal->result->headers['Retry-After'], "\n";
    $job->hold(function (Hold $hold) use (&$escaped) {
        $escaped = $hold;
    });
    $isFree();

    echo "as an object\n";
    $hold = $job->hold();
    sum_of_processes(1, fn() => 0);
    $isFree();
    var_dump($hold->extend(), $hold->finish(), $hold->finish(), $hold->lost());
    $hold = $job->hold();
    unset($hold);
    $isFree();

    echo "in a generator\n";
    foreach ($job->hold(fn() => yield $isFree()) as $unused) {
    }
    $isFree();

    echo "costs\n";
    $model = $limiter->limit('model', '1000 tokens/h');
    $spend = fn(callable $work) => [$model->hold($work, costs: ['tokens' => 300]), show($model->peek())];
    $spend(fn(Hold $hold) => $hold->settle(costs: ['tokens' => 100]));
    $spend(fn(Hold $hold) => $hold->giveBack());
    $spend(fn(Hold $hold) => [$hold->charge(costs: ['tokens' => 20]), $hold->charge(costs: ['tokens' => 30])]);
    $spend(fn(Hold $hold) => show($hold->charge(costs: ['tokens' => 900])));

    echo "a request without a receipt is given back once, and only if it passed\n";
    $site = $limiter->withPolicies(['site' => ['match' => '/*', 'limits' => '3/h']]);
    $holds = array_map(fn($cost) => $site->admit('GET', '/', '192.0.2.7', cost: $cost), [1, 2, 1]);
    echo json_encode(array_map(fn($i) => $holds[$i]->giveBack(), [2, 1, 1])), ' ';
    show($site->policy('site', '192.0.2.7')->peek());
    echo json_encode(array_map(fn($i) => $holds[$i]->giveBack(), [0, 0])), "\n";
});

echo "receipts do not pile up\n";
$limiter = new Limiter('small?keys=100&log_space=64K&max_size=0');
$budget = $limiter->limit('k', '1000000000 microusd/month calendar');
for ($i = 0; $i < 20_000; $i++) {
    $budget->hold(fn() => null, costs: ['microusd' => 1]);
}
show($budget->peek());

echo "a lease that runs out\n";
ini_set('error_log', 'errors.log');
$clock = new Clock();
$job = (new Limiter(clock: $clock))->limit('job', '1 concurrent lease=30s');
$job->hold(function (Hold $hold) use ($clock) {
    $clock->move('+31 seconds');
    var_dump($hold->extend(), $hold->lost());
});
echo file_get_contents('errors.log');

echo "a store that fails at the end\n";
$redis = new Limiter('redis+unix://' . ($socket = start_redis()));
echo $redis->limit('k', '1 concurrent')->hold(function () use ($socket) {
    fwrite($connection = stream_socket_client("unix://$socket"), "SHUTDOWN NOSAVE\r\n");
    fread($connection, 1);
    return "the outcome stands\n";
});
var_dump(str_contains(file_get_contents('errors.log'), 'a lease has to run out'));
--EXPECTF--
used 1
Ration\Exception\RefusedException: refused; retry after 5 s
5
free
as an object
held
bool(true)
bool(true)
bool(true)
bool(false)
free
in a generator
held
free
costs
accepted used=100
accepted used=100
accepted used=150
refused used=1050
refused used=1050
a request without a receipt is given back once, and only if it passed
[false,true,false] accepted used=1
[true,false]
receipts do not pile up
accepted used=20000
a lease that runs out
bool(false)
bool(true)
[%s] ration: a lease was lost while its work ran, so more may have run at once
a store that fails at the end
the outcome stands
bool(true)
