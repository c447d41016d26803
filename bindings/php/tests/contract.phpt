--TEST--
Limiters on every kind of store keep the same contract
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/contract.inc';

check_contract(new Ration\InMemoryRateLimiter());
check_contract(new Ration\InMemoryRateLimiter(clock: new Clock()));
check_contract(new Ration\Limiter('memory:'), later: 3600);
check_contract(new Ration\Limiter(), later: 3600);
check_contract(new Ration\Limiter(store: 'redis+unix://' . start_redis()), later: 3600);

$limiter = new Ration\Limiter();
$limiter->take('periods', 1, 3600);
show($limiter->take('periods', 1, 7200));
show($limiter->take('periods', 1, 3600));
--EXPECTF--
checked
checked
checked
checked
checked
accepted used=1
refused used=1
