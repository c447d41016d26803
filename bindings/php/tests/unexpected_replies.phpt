--TEST--
Whatever a connection answers or throws, it is never taken for a result
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/scripted_redis.inc';

$redis = new ScriptedRedis();
$limiter = new Ration\RedisRateLimiter($redis, 'app:');
$operations = [
    fn() => $limiter->take('k', 1, 60),
    fn() => $limiter->giveBack('k'),
    fn() => $limiter->clear('k'),
];
foreach ([false, true, null, 1, [1, 1, 60], $redis, '', 'QUEUED', "1\0", str_repeat('1 ', 9999)] as $reply) {
    $redis->answer = fn() => $reply;
    ob_start();
    $classes = array_map(fn($operation) => get_debug_type(show_thrown($operation)), $operations);
    ob_end_clean();
    $classes === array_fill(0, 3, Ration\Exception\RateLimiterException::class) or var_dump($reply, $classes);
}

$cause = new RedisException("gone \e[31maway");
$redis->answer = fn() => throw $cause;
foreach ($operations as $operation) {
    var_dump(show_thrown($operation)->getPrevious() === $cause);
}
$redis->answer = fn() => throw new LogicException('a fault of the caller');
show_thrown($operations[0]);

echo "two calls under way at once\n";
$redis->answer = fn() => throw Fiber::suspend();
$fibers = array_map(fn($operation) => new Fiber(fn() => show_thrown($operation)), $operations);
array_map(fn($fiber) => $fiber->start(), $fibers);
$fibers[1]->resume(new LogicException('second'));
$fibers[0]->resume(new LogicException('first'));
unset($fibers);

at_exit(function () use ($redis, $operations) {
    $redis->answer = fn() => throw new LogicException('still usable');
    show_thrown($operations[0]);
    $redis->answer = fn() => exit("exited\n");
    at_exit(fn() => show_thrown($operations[0]));
});
$redis->answer = function () {
    function show()
    {
    }
};
$limiter->take('k', 1, 60);
echo "went on after a fatal error\n";
--EXPECTF--
Ration\Exception\RateLimiterException: %sgone \x1%s[31maway%S
bool(true)
Ration\Exception\RateLimiterException: %sgone \x1%s[31maway%S
bool(true)
Ration\Exception\RateLimiterException: %sgone \x1%s[31maway%S
bool(true)
LogicException: a fault of the caller
two calls under way at once
LogicException: second
LogicException: first

Fatal error: Cannot redeclare %A
LogicException: still usable
exited
