<?php
// Usage: contestants.php NAME COUNT DIRECTORY. Prints the nanoseconds that one operation took.

declare(strict_types=1);

use Ration\Limiter;
use Symfony\Component\Cache\Adapter\ApcuAdapter;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\FlockStore;
use Symfony\Component\RateLimiter\RateLimiterFactory;
use Symfony\Component\RateLimiter\Storage\CacheStorage;

const KEYS = 1000;
const LIMIT = 1_000_000_000;

function symfony(string $directory): RateLimiterFactory
{
    foreach (['Cache', 'Lock', 'RateLimiter'] as $component) {
        require_once "Symfony/Component/$component/autoload.php";
    }
    return new RateLimiterFactory(
        ['id' => 'bench', 'policy' => 'fixed_window', 'limit' => LIMIT, 'interval' => '1 hour'],
        new CacheStorage(new ApcuAdapter()),
        new LockFactory(new FlockStore($directory)),
    );
}

/**
 * Each contestant makes one pass over the keys and returns how many it let through. The loops are
 * written out, since a call through a closure would cost a good part of what is measured.
 *
 * @return Closure(list<string>): int
 */
function contestant(string $name, string $directory): Closure
{
    $store = "$directory/store";
    $limiter = new Limiter($store);
    $factory = $name === 'symfony' ? symfony($directory) : null;
    return match ($name) {
        'take' => function (array $keys, int $passed = 0) use ($limiter): int {
            foreach ($keys as $key) {
                $passed += (int) $limiter->take($key, LIMIT, 3600)->accepted;
            }
            return $passed;
        },
        'rule' => function (array $keys, int $passed = 0) use ($limiter): int {
            foreach ($keys as $key) {
                $passed += (int) $limiter->limit($key, '1000000000/h')->take()->accepted;
            }
            return $passed;
        },
        'open' => function (array $keys, int $passed = 0) use ($store): int {
            foreach ($keys as $key) {
                $passed += (int) (new Limiter($store))->take($key, LIMIT, 3600)->accepted;
            }
            return $passed;
        },
        'apcu' => function (array $keys, int $passed = 0): int {
            foreach ($keys as $key) {
                $passed += (int) (apcu_inc($key) > 0);
            }
            return $passed;
        },
        'symfony' => function (array $keys, int $passed = 0) use ($factory): int {
            foreach ($keys as $key) {
                $passed += (int) $factory->create($key)->consume()->isAccepted();
            }
            return $passed;
        },
    };
}

[, $name, $count, $directory] = $argv;
$keys = array_map(fn(int $i): string => "user:$i", range(1, KEYS));
$pass = contestant($name, $directory);
$pass($keys);

$started = hrtime(true);
for ($done = $passed = 0; $done < (int) $count; $done += KEYS) {
    $passed += $pass($keys);
}
$elapsedNs = hrtime(true) - $started;
if ($passed !== $done) {
    throw new RuntimeException("only $passed of $done passed");
}
echo $elapsedNs / $done, "\n";
