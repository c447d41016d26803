--TEST--
The late reply to a take that timed out never answers for another key
--EXTENSIONS--
ration
redis
--FILE--
<?php
require __DIR__ . '/../support.inc';

$socket = start_redis();
$admin = connect_redis($socket);
$redis = connect_redis($socket);
$limiter = new Ration\RedisRateLimiter($redis, '');
$limiter->take('used up', 1, 3600);

$admin->rawCommand('CLIENT', 'PAUSE', '3600000', 'WRITE');
$redis->setOption(Redis::OPT_READ_TIMEOUT, 0.01);
var_dump(show_thrown(fn() => $limiter->take('fresh', 1, 3600))->getPrevious() instanceof RedisException);
$redis->setOption(Redis::OPT_READ_TIMEOUT, 60);
$admin->rawCommand('CLIENT', 'UNPAUSE');

// A phpredis that drops its socket after a timeout gets the right answer instead of the exception.
for ($i = 0; $i < 3; $i++) {
    try {
        $limiter->take('used up', 1, 3600)->accepted and print("accepted over the limit\n");
    } catch (Ration\Exception\RateLimiterException $e) {
        str_ends_with($e->getMessage(), 'connect again') or print($e);
    }
}
$redis->connect($socket);
show($limiter->take('used up', 1, 3600));
--EXPECTF--
Ration\Exception\RateLimiterException: %s
bool(true)
refused used=1
