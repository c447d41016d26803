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
check_contract(new Ration\Limiter('memory:'));
check_contract(new Ration\Limiter());
check_contract(new Ration\Limiter(store: 'redis+unix://' . start_redis()));
--EXPECTF--
checked
checked
checked
checked
checked
