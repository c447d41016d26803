--TEST--
A Limiter on a clock has a store of its own, follows the calendar, and waits without sleeping
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\Limiter;

echo "shared with nobody\n";
file_put_contents('policies.ini', "[store]\nurl = file:real\n[policy api]\nlimits = 1/h\n");
$clock = new Clock(new DateTimeImmutable('2030-02-28 18:00Z'));
foreach ([1, 2] as $round) {
    show((new Limiter('memory:'))->take('k', 9, 3600));
    show((new Limiter('memory:', persistent: false))->take('k', 9, 3600));
    show((new Limiter(clock: $clock))->take('k', 9, 3600));
    show(Limiter::fromPolicyFile('policies.ini', clock: $clock)->policy('api', 'k')->take());
}
echo json_encode(glob('*')), "\n";

echo "calendar\n";
$limiter = new Limiter(clock: $clock);
show($limiter->limit('utc', '1/month calendar')->take(), 'resetIn');
show($limiter->limit('india', '1/day calendar tz=+05:30')->take(), 'resetIn');
$clock->move('+6 hours');
show($limiter->limit('utc', '1/month calendar')->take(), 'resetIn');

echo "waits\n";
$paced = $limiter->limit('paced', '1/h sliding');
show($paced->take(), 'moreInMs');
show($paced->take(wait: 3599), 'waitedMs');
show($paced->take(wait: 3600), 'waitedMs');
echo $clock->time->format('H:i'), "\n";
show($paced->book(wait: 3600), 'delayMs');

echo "a clock that cannot sleep\n";
$paced = (new Limiter(clock: new class {
    public function now()
    {
        return new DateTimeImmutable('2030-01-01Z');
    }
}))->limit('k', '1/h sliding');
show($paced->take(wait: 3600));
show_thrown(fn() => $paced->take(wait: 3600));
show($paced->peek(), 'retryAfter');

$clock->time = new DateTimeImmutable('1969-12-31Z');
show_thrown(fn() => $limiter->take('k', 1, 1));
--EXPECTF--
shared with nobody
accepted used=1
accepted used=1
accepted used=1
accepted used=1
accepted used=2
accepted used=1
accepted used=1
accepted used=1
["policies.ini"]
calendar
accepted resetIn=21600
accepted resetIn=1800
accepted resetIn=2678400
waits
accepted moreInMs=3600000
refused waitedMs=0
accepted waitedMs=3600000
01:00
accepted delayMs=3600000
a clock that cannot sleep
accepted used=1
TypeError: to wait, the clock must have a public method sleep(float $seconds)
refused retryAfter=3600
ValueError: the clock's now() must return a date within 12,000 years after the start of 1970
