--TEST--
Damaged counters, queued connections and Redis errors throw, and change nothing
--EXTENSIONS--
ration
redis
--FILE--
<?php
require __DIR__ . '/../support.inc';

use Ration\Exception\RateLimiterException;

$redis = connect_redis(start_redis());
$limiter = new Ration\RedisRateLimiter($redis, 'app:');

function show_failure(callable ...$operations): void
{
    foreach ($operations as $operation) {
        try {
            $operation();
            $seen[] = 'nothing was thrown';
        } catch (RateLimiterException $e) {
            $constants = (new ReflectionClass($e))->getConstants();
            $seen[] = array_search($e->getCode(), $constants) . ', previous ' . get_debug_type($e->getPrevious());
        }
    }
    echo implode('; ', array_unique($seen)), "\n";
}
$take = fn() => $limiter->take('k', 5, 60);
$giveBack = fn() => $limiter->giveBack('k');
$clear = fn() => $limiter->clear('k');

echo "damaged\n";
foreach ([['007', 600], ['text', 600], ['5', []]] as [$count, $expiry]) {
    $redis->set('app:k', $count, $expiry);
    show_failure($take, $giveBack);
    $redis->get('app:k') === $count or print("$count was changed\n");
}
$clear();
$redis->rPush('app:k', 'item');
show_failure($take, $giveBack);
$clear();

echo "queued\n";
foreach ([Redis::MULTI, Redis::PIPELINE] as $mode) {
    $redis->multi($mode);
    show_thrown($take);
    show_failure($take, $giveBack, $clear);
    echo json_encode($redis->exec()), "\n";
}
$redis->rawCommand('MULTI');
show_failure($take);
$redis->rawCommand('DISCARD');
show($take());

echo "forbidden\n";
$redis->rawCommand('ACL', 'SETUSER', 'default', '-@scripting');
var_dump(str_contains(show_thrown($take)->getMessage(), 'NOPERM'));

echo "gone\n";
try {
    $redis->rawCommand('SHUTDOWN', 'NOSAVE');
} catch (RedisException) {
}
show_failure($take, $giveBack, $clear);
show_failure(fn() => (new Ration\RedisRateLimiter(new Redis(), 'never connected'))->take('k', 5, 60));
--EXPECTF--
damaged
DAMAGED, previous null
DAMAGED, previous null
DAMAGED, previous null
DAMAGED, previous null
queued
Ration\Exception\RateLimiterException: %sthe connection is in MULTI or a pipeline; call exec() or discard() first
UNAVAILABLE, previous null
[]
Ration\Exception\RateLimiterException: %sthe connection is in MULTI or a pipeline; call exec() or discard() first
UNAVAILABLE, previous null
[]
UNAVAILABLE, previous null
accepted used=1
forbidden
Ration\Exception\RateLimiterException: %s
bool(true)
gone
UNAVAILABLE, previous RedisException
UNAVAILABLE, previous RedisException
