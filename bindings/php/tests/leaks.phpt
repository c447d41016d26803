--TEST--
A million takes and a million caught exceptions leak nothing
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/scripted_redis.inc';

use Ration\{InMemoryRateLimiter, Limiter, RedisRateLimiter, Throttle};

/** PHP's own heap is counted to the byte, and the library's by the pages of the process. */
function check(string $what, int $rounds, array $actions): void
{
    $resident = fn() => (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096;
    $run = function (int $rounds) use ($actions) {
        for ($i = $thrown = 0; $i < $rounds; $i++) {
            foreach ($actions as $action) {
                try {
                    $action('key' . $i % 10);
                } catch (Exception) {
                    $thrown++;
                }
            }
        }
        return $thrown;
    };
    $run(1000);
    $residentBefore = $resident();
    $heapBefore = memory_get_usage();
    $thrown = $run($rounds);
    $heapGrowth = memory_get_usage() - $heapBefore;
    $residentGrowth = $resident() - $residentBefore;
    echo $rounds * count($actions), " $what, $thrown thrown, grown by $heapGrowth\n";
    $residentGrowth < 512 * 1024 or print("the process grew by $residentGrowth\n");
}

file_put_contents('policies.ini', "[policy api]\nlimits = 5/h, 9/d\n");
$limiter = new Limiter();
$inMemory = new InMemoryRateLimiter(new Clock());
check('takes', 200_000, [
    fn($key) => $limiter->take($key, 5, 60),
    fn($key) => get_object_vars($inMemory->take($key, 5, 60)),
    fn($key) => (new Limiter())->limit($key, '5/h')->and('all', '9/h')->take(receipt: true),
    fn($key) => Limiter::fromPolicyFile('policies.ini')->policy('api', $key)->take(),
    fn($key) => (new Throttle(5, 3600, 0, $key))->allowRequest(),
]);

$stopped = new InMemoryRateLimiter(new class {
    public function now()
    {
        throw new LogicException('stopped');
    }
});
$redis = new ScriptedRedis();
$redis->answer = fn() => throw new RedisException('gone');
check('failures', 200_000, [
    fn($key) => $limiter->take($key, 0, 60),
    fn($key) => $limiter->limit($key, '1/s', $key),
    fn($key) => $stopped->take($key, 5, 60),
    fn($key) => new Limiter("$key://"),
    fn($key) => (new RedisRateLimiter($redis, $key))->take($key, 5, 60),
]);

$settings = [
    'api' => ['limits' => ['5/h', '90 tokens/h'], 'penalty' => '1m'],
    'site' => ['limits' => '5/h', 'match' => '/*'],
];
$site = $limiter->withPolicies($settings);
$full = new ScriptedRedis();
$full->answer = fn() => throw new RedisException('NOPERM not allowed');
check('calls with policies', 20_000, [
    fn($key) => $limiter->withPolicies($settings, ['headers' => 'none'])->policy('api', $key)->rules(),
    fn($key) => $site->takeAll($site->match('GET', "/$key", '::1', ['A' => [$key, $key]])->limits, headers: true),
    fn($key) => $site->takeBatch([$key => $site->policy('api', $key)], costs: ['tokens' => 9], headers: true),
    fn($key) => $site->takeAll([$site->policy('site', $key), $site->policy('api', $key)]),
    fn($key) => $site->match('GET', "/$key", '::1', ['A' => $key, 'B' => 1]),
    fn($key) => $limiter->withPolicies([$key => ['limits' => $key]]),
    fn($key) => (new RedisRateLimiter($full, $key))->take($key, 5, 60),
]);

check('stores', 20_000, [fn($key) => (new InMemoryRateLimiter())->take($key, 5, 60)]);
--EXPECTF--
1000000 takes, 0 thrown, grown by 0
1000000 failures, 1000000 thrown, grown by 0
140000 calls with policies, 80000 thrown, grown by 0
20000 stores, 0 thrown, grown by 0
