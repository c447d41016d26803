--TEST--
A clock that throws, lies or calls back charges nothing and breaks nothing
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\InMemoryRateLimiter;

$clock = new class {
    public Closure $read;
    public function now()
    {
        return ($this->read)();
    }
};
$limiter = new InMemoryRateLimiter($clock);

$clock->read = fn() => throw new LogicException('stopped');
show_thrown(fn() => $limiter->take('k', 5, 60));
show_thrown(fn() => $limiter->giveBack('k'));
show_thrown(fn() => $limiter->purgeExpired());

$unconstructed = new class extends DateTimeImmutable {
    public function __construct()
    {
    }
};
foreach ([null, 'noon', new DateTime(), $unconstructed, new DateTimeImmutable('@9000000000000000')] as $now) {
    $clock->read = fn() => $now;
    show_thrown(fn() => $limiter->take('k', 5, 60));
}
$clock->read = fn() => $limiter->__construct();
show_thrown(fn() => $limiter->take('k', 5, 60));

$clock->read = function () use ($clock, $limiter) {
    $clock->read = fn() => new DateTimeImmutable('2030-01-01Z');
    $limiter->take('k', 5, 60);
    return Fiber::suspend();
};
$fiber = new Fiber(fn() => show($limiter->take('k', 5, 60)));
$fiber->start();
show($limiter->take('k', 5, 60));
$fiber->resume($clock->now());

show_thrown(fn() => new InMemoryRateLimiter(new stdClass()));
show_thrown(fn() => new InMemoryRateLimiter(new class {
    private function now()
    {
    }
}));

at_exit(function () use ($clock, $limiter) {
    $clock->read = fn() => new DateTimeImmutable('2030-01-01Z');
    show($limiter->take('k', 5, 60));
});
$clock->read = function () {
    function show()
    {
    }
};
$limiter->take('k', 5, 60);
--EXPECTF--
LogicException: stopped
LogicException: stopped
LogicException: stopped
TypeError: the clock's now() must return a DateTimeImmutable, not null
TypeError: the clock's now() must return a DateTimeImmutable, not string
TypeError: the clock's now() must return a DateTimeImmutable, not DateTime
ValueError: the clock's now() must return a date within 12,000 years of 1970
ValueError: the clock's now() must return a date within 12,000 years of 1970
Error: this Ration\InMemoryRateLimiter is already constructed; make a new one
accepted used=2
accepted used=3
TypeError: Ration\InMemoryRateLimiter::__construct(): Argument #1 ($clock) must have a public method now(), as a PSR-20 clock has
TypeError: Ration\InMemoryRateLimiter::__construct(): Argument #1 ($clock) must have a public method now(), as a PSR-20 clock has

Fatal error: Cannot redeclare %A
accepted used=4
