--TEST--
A bad argument is named, and charges nothing
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\{Limiter, Throttle};

$limiter = new Limiter();
$limits = $limiter->limit('k', '10/h');
array_map(show_thrown(...), [
    fn() => $limiter->take('k', 0, 60),
    fn() => $limiter->take('k', 1, 2147483648),
    fn() => $limiter->limit('', '1/s')->take(),
    fn() => $limiter->limit('k', '5/month'),
    fn() => $limiter->limit('k', "5/h\0 sliding"),
    fn() => $limiter->limit('k', '5/h', []),
    fn() => $limiter->limit('k', '5/h', cost: 2),
    fn() => $limits->and('k', ...array_fill(0, 8, '1/s')),
    fn() => $limits->take(0),
    fn() => $limits->take(11),
    fn() => $limits->take(wait: -0.5),
    fn() => $limits->take(wait: NAN),
    fn() => $limits->take(wait: INF),
    fn() => $limits->giveBack(-1),
    fn() => $limits->giveBackReceipt('r1'),
    fn() => $limiter->policy('login', 'k'),
    fn() => $limits->take(costs: [5]),
    fn() => $limits->take(costs: ['tokens' => '5']),
    fn() => $limits->take(costs: array_flip(range('A', 'z'))),
    fn() => $limits->block(0),
    fn() => $limits->observe(0, []),
    fn() => $limits->observe(429, ['Retry-After' => null]),
    fn() => $limits->and('k'),
    fn() => $limits->and($limits, '1/s'),
    fn() => $limiter->takeAll(array_fill(0, 33, $limits)),
    fn() => $limits->and((new Limiter(namespace: 'other'))->limit('k', '1/s')),
    fn() => $limits->hold(fn() => print('it ran'), cost: 11),
    fn() => new Limiter(namespace: 'a b'),
    fn() => $limiter->takeAll([$limits, 'k']),
    fn() => $limiter->takeAll([$limits, (new Limiter('memory:'))->limit('k', '1/s')]),
    fn() => $limiter->resize(keys: -1),
    fn() => $limiter->withPolicies(['api' => '5/s']),
    fn() => $limiter->withPolicies(['api' => ['5/s']]),
    fn() => $limiter->withPolicies(['api' => ['limits' => '5/s', 'wait' => 0.5]]),
    fn() => $limiter->withPolicies(['api' => ['limits' => ['5/s', "9/h\0"]]]),
    fn() => $limiter->withPolicies(['api' => ['limit' => '5/s']]),
    fn() => new Limiter(clock: new stdClass()),
    fn() => new Limiter(''),
    fn() => new Limiter("store\0.txt"),
    fn() => new Limiter('memcached://localhost'),
    fn() => new Throttle(0, 1, 1),
    fn() => new Throttle(1, 0.0001, 1),
    fn() => new Throttle(1, 1, -1),
    fn() => new Throttle(1, 1, 1, ''),
    fn() => new Throttle(1, 1, 1, str_repeat('n', 4088)),
    fn() => new Ration\RedisRateLimiter(new stdClass(), ''),
]);
show($limits->peek());
var_dump((new Throttle(1, 0.001, 0, str_repeat('n', 4087)))->allowRequest());
--EXPECTF--
InvalidArgumentException: $limit must be 1 to 2147483647, not 0
InvalidArgumentException: $windowSeconds must be 1 to 2147483647, not 2147483648
InvalidArgumentException: the key is empty
InvalidArgumentException: rule "5/month": %s
InvalidArgumentException: $rule must not hold a NUL byte
TypeError: Ration\Limiter::limit(): Argument #3 must be of type string, array given
ArgumentCountError: Ration\Limiter::limit() does not accept unknown named parameters
InvalidArgumentException: too many limits at once; the most is 8
InvalidArgumentException: the cost must be 1 to %d, not 0
InvalidArgumentException: a cost of 11 can never fit %s
InvalidArgumentException: $wait must be 0 to 2147483647 seconds, not -0.5
InvalidArgumentException: $wait must be 0 to 2147483647 seconds, not NAN
InvalidArgumentException: $wait must be 0 to 2147483647 seconds, not INF
InvalidArgumentException: the cost must be 1 to %d, not -1
InvalidArgumentException: receipt "r1" is malformed%s
InvalidArgumentException: this limiter has no policies; use Limiter::fromPolicyFile() or withPolicies()
InvalidArgumentException: $costs must give an int for each unit, as in ['tokens' => 1200]
InvalidArgumentException: $costs must give an int for each unit, as in ['tokens' => 1200]
InvalidArgumentException: too many units in $costs; the most is 32
InvalidArgumentException: $seconds must be 0.001 to 2147483647 seconds, not 0
InvalidArgumentException: $status must be 1 to 999, not 0
InvalidArgumentException: $headers must give a string or a list of strings for each name, not null
ArgumentCountError: Ration\Limits::and() expects at least 2 arguments, 1 given
ArgumentCountError: Ration\Limits::and() expects exactly 1 argument, 2 given
InvalidArgumentException: too many Limits at once; the most is 32
InvalidArgumentException: limits that go together must be on one store; make them with one limiter
InvalidArgumentException: a cost of 11 can never fit %s
InvalidArgumentException: %snamespace%s
TypeError: Ration\Limiter::takeAll(): Argument #1 ($limits) must hold only Ration\Limits, not string
InvalidArgumentException: limits that go together must be on one store; make them with one limiter
InvalidArgumentException: $keys must be 1 to 9223372036854775807, not -1
InvalidArgumentException: every policy needs settings, as in ['api' => ['limits' => '100/min']]
InvalidArgumentException: [policy api]: every setting needs a name, as in ['limits' => '100/min']
InvalidArgumentException: [policy api]: wait must be a string without NUL, an int, a bool or a list of them
InvalidArgumentException: [policy api]: limits must be a string without NUL, an int, a bool or a list of them
InvalidArgumentException: %s"limit"%S
TypeError: Ration\Limiter::__construct(): Argument #2 ($clock) must have a public method now(), as a PSR-20 clock has
InvalidArgumentException: store URL: it is empty%s
InvalidArgumentException: $store must not hold a NUL byte
InvalidArgumentException: store URL: there is no store "memcached:"%s
InvalidArgumentException: $limitForPeriod must be 1 to 2147483647, not 0
InvalidArgumentException: $limitRefreshPeriod must be 0.001 to 2147483647 seconds, not 0.0001
InvalidArgumentException: $timeoutDuration must be 0 to 2147483647 seconds, not -1
InvalidArgumentException: $name must be null or 1 to 4087 bytes long, not 0
InvalidArgumentException: $name must be null or 1 to 4087 bytes long, not 4088
TypeError: Ration\RedisRateLimiter::__construct(): Argument #1 ($redis) must be of type Redis, stdClass given
accepted used=0
bool(true)
