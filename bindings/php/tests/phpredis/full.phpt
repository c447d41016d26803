--TEST--
Redis at maxmemory is full for a new key, and still limits a live one
--EXTENSIONS--
ration
redis
--FILE--
<?php
require __DIR__ . '/../support.inc';

use Ration\Exception\RateLimiterException;

$redis = connect_redis(start_redis());
$limiter = new Ration\RedisRateLimiter($redis, 'app:');
$limiter->take('live', 2, 3600);
$redis->config('SET', 'maxmemory', '1');

$failure = show_thrown(fn() => $limiter->take('new', 2, 3600));
var_dump($failure->getCode() === RateLimiterException::FULL, get_debug_type($failure->getPrevious()));
show($limiter->take('live', 2, 3600));
show($limiter->take('live', 2, 3600));

$redis->config('SET', 'maxmemory', '0');
show($limiter->take('new', 2, 3600));
--EXPECTF--
Ration\Exception\RateLimiterException: %sOOM%smaxmemory%S
bool(true)
string(14) "RedisException"
accepted used=2
refused used=2
accepted used=1
