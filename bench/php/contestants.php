<?php

// Usage: contestants.php NAME COUNT DIRECTORY. Prints the nanoseconds that one operation took.

declare(strict_types=1);

use Ration\Limiter;
use Symfony\Component\Cache\Adapter\ApcuAdapter;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\FlockStore;
use Symfony\Component\RateLimiter\RateLimiterFactory;
use Symfony\Component\RateLimiter\Storage\CacheStorage;
use Symfony\Component\RateLimiter\Storage\InMemoryStorage;
use Symfony\Component\RateLimiter\Storage\StorageInterface;

const KEYS = 1000;
const LIMIT = 1_000_000_000;
const RULE = '1000000000/h';

// Each contestant is a function that makes one pass over the keys, and returns how many it let
// through. Each has a loop of its own, since a call for each key would cost a good part of what is
// measured.

function by_rule(Limiter $limiter, string $rule): Closure
{
    return function (array $keys, int $passed = 0) use ($limiter, $rule): int {
        foreach ($keys as $key) {
            $passed += (int) $limiter->limit($key, $rule)->take()->accepted;
        }
        return $passed;
    };
}

function by_policy(Limiter $limiter): Closure
{
    $limiter = $limiter->withPolicies(['bench' => ['limits' => RULE]]);
    return function (array $keys, int $passed = 0) use ($limiter): int {
        foreach ($keys as $key) {
            $passed += (int) $limiter->policy('bench', $key)->take()->accepted;
        }
        return $passed;
    };
}

function by_numbers(Limiter $limiter): Closure
{
    return function (array $keys, int $passed = 0) use ($limiter): int {
        foreach ($keys as $key) {
            $passed += (int) $limiter->take($key, LIMIT, 3600)->accepted;
        }
        return $passed;
    };
}

function opening_each_time(string $store): Closure
{
    return function (array $keys, int $passed = 0) use ($store): int {
        foreach ($keys as $key) {
            $passed += (int) (new Limiter($store))->limit($key, RULE)->take()->accepted;
        }
        return $passed;
    };
}

function apcu(): Closure
{
    return function (array $keys, int $passed = 0): int {
        foreach ($keys as $key) {
            $passed += (int) (apcu_inc($key) > 0);
        }
        return $passed;
    };
}

function symfony(StorageInterface $storage, int $limit = LIMIT, ?LockFactory $locks = null): Closure
{
    $settings = ['id' => 'bench', 'policy' => 'fixed_window', 'limit' => $limit, 'interval' => '1 hour'];
    $factory = new RateLimiterFactory($settings, $storage, $locks);
    return function (array $keys, int $passed = 0) use ($factory): int {
        foreach ($keys as $key) {
            $passed += (int) $factory->create($key)->consume()->isAccepted();
        }
        return $passed;
    };
}

foreach (['Cache', 'Lock', 'RateLimiter'] as $component) {
    require_once "Symfony/Component/$component/autoload.php";
}

[, $name, $count, $directory] = $argv;
$store = "$directory/store";
$apcu = new CacheStorage(new ApcuAdapter());
$pass = match ($name) {
    'memory' => by_rule(new Limiter('memory:'), RULE),
    'rule' => by_rule(new Limiter($store), RULE),
    'refusal' => by_rule(new Limiter($store), '1/h'),
    'policy' => by_policy(new Limiter($store)),
    'numbers' => by_numbers(new Limiter($store)),
    'open' => opening_each_time($store),
    'apcu' => apcu(),
    'symfony-memory' => symfony(new InMemoryStorage()),
    'symfony-apcu' => symfony($apcu),
    'symfony-refusal' => symfony($apcu, limit: 1),
    'symfony-flock' => symfony($apcu, locks: new LockFactory(new FlockStore($directory))),
};
$keys = array_map(fn(int $i): string => "user:$i", range(1, KEYS));
$pass($keys);

$started = hrtime(true);
for ($done = $passed = 0; $done < (int) $count; $done += KEYS) {
    $passed += $pass($keys);
}
$elapsedNs = hrtime(true) - $started;
if ($passed !== (str_ends_with($name, 'refusal') ? 0 : $done)) {
    throw new RuntimeException("$passed of $done passed");
}
echo $elapsedNs / $done, "\n";
