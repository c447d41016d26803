--TEST--
Throttles share a budget between processes, by name or by limit and period
--EXTENSIONS--
ration
pcntl
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\{Limiter, Throttle};

echo sum_of_processes(20, fn() => (int) (new Throttle(5, 3600, 0))->allowRequest()), " of 20\n";

$allows = fn(...$arguments) => print(json_encode((new Throttle(...$arguments))->allowRequest()) . "\n");
echo "the same, whatever its timeout\n";
$allows(limitForPeriod: 5, limitRefreshPeriod: 3600.0, timeoutDuration: 7200.0);
echo "others\n";
$allows(4, 3600, 0);
$allows(5, 3600.001, 0);
$allows(5, 3600, 0, name: '5/3600000000us');
$allows(5, 3600, 0, store: 'memory:');
echo "named\n";
$allows(1, 3600, 0, 'api');
$allows(1, 3600, 0, 'api');
$allows(1, 3600, 0, 'mail');

echo "their keys\n";
show((new Limiter())->limit('throttle:api', '1/h sliding')->peek());
show((new Limiter())->limit('throttle/5/3600000000us', '5/h sliding')->peek());

echo "waiting\n";
var_dump((new Throttle(5, 3600, 1800))->waitForRequest());
$throttle = new Throttle(2, 0.05, 60);
$started = hrtime(true);
echo sum_of_processes(8, fn() => (int) $throttle->waitForRequest()), " of 8\n";
var_dump(hrtime(true) - $started >= 149_999_000);
--EXPECTF--
5 of 20
the same, whatever its timeout
false
others
true
true
true
true
named
true
false
true
their keys
refused used=1
refused used=5
waiting
bool(false)
8 of 8
bool(true)
