--TEST--
User classes implement the interface, and results are plain readonly values
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\{InMemoryRateLimiter, Limiter, RateLimiter, RateLimitResult};
use Ration\Exception\RateLimiterException;

$own = new class implements RateLimiter {
    public function take(string $key, int $limit, int $windowSeconds, bool $renew = false): RateLimitResult
    {
        return new RateLimitResult(resetIn: 60, used: 1, accepted: true);
    }
    public function giveBack(string $key): void
    {
    }
    public function clear(string $key): void
    {
        throw new RateLimiterException('my own', previous: new Exception());
    }
};
$result = (new InMemoryRateLimiter())->take('k', 5, 60);
var_dump($result == $own->take('k', 5, 60));
var_dump(show_thrown(fn() => $own->clear('k')) instanceof RuntimeException);
echo json_encode($result), "\n", json_encode((new Limiter())->take('k', 5, 60), JSON_PRETTY_PRINT), "\n";

foreach ([$result, (new Limiter())->take('k', 5, 60)] as $result) {
    show_thrown(fn() => $result->used = 0);
    show_thrown(function () use ($result) {
        unset($result->used);
    });
    show_thrown(fn() => $result->other = 0);
    show_thrown(fn() => $result->__construct(false, 0, 0));
}
show_thrown(fn() => $result->remaining = 9);
--EXPECTF--
bool(true)
Ration\Exception\RateLimiterException: my own
bool(true)
{"accepted":true,"used":1,"resetIn":60}
{
    "accepted": true,
    "used": 1,
    "resetIn": 60,
    "limit": 5,
    "remaining": 4,
    "retryAfter": 0,
    "resetInMs": 60000,
    "retryAfterMs": 0,
    "waitedMs": 0,
    "degraded": false,
    "error": null,
    "shadowRefused": false,
    "receipt": null,
    "binding": 0,
    "limits": [],
    "moreInMs": 60000,
    "delayMs": 0,
    "blocked": false,
    "penalized": false,
    "denied": false,
    "headers": []
}
Error: Cannot modify readonly property Ration\RateLimitResult::$used
Error: Cannot unset readonly property Ration\RateLimitResult::$used
Error: Cannot create dynamic property Ration\RateLimitResult::$other
Error: Cannot modify readonly property Ration\RateLimitResult::$accepted
Error: Cannot modify readonly property Ration\%sResult::$used
Error: Cannot unset readonly property Ration\%sResult::$used
Error: Cannot create dynamic property Ration\LimiterResult::$other
Error: Call to private %s::__construct() from global scope
Error: Cannot modify readonly property Ration\LimiterResult::$remaining
