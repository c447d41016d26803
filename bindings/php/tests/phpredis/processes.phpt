--TEST--
Twenty processes that take at once get exactly the limit
--EXTENSIONS--
ration
redis
pcntl
--FILE--
<?php
require __DIR__ . '/../support.inc';

$socket = start_redis();
$take = fn(Ration\RateLimiter $limiter, string $key) => (int) $limiter->take($key, 5, 3600)->accepted;
var_dump(sum_of_processes(20, fn() => $take(new Ration\RedisRateLimiter(connect_redis($socket), ''), 'a')));

// This connection is made before the fork.
$take(new Ration\Limiter("redis+unix://$socket"), 'b');
var_dump(sum_of_processes(20, fn() => $take(new Ration\Limiter("redis+unix://$socket"), 'b')));
--EXPECTF--
int(5)
int(4)
