--TEST--
Windows follow an injected clock to the microsecond
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

function limiter_at(string $time): Ration\InMemoryRateLimiter
{
    $GLOBALS['clock'] = new Clock(new DateTimeImmutable($time));
    return new Ration\InMemoryRateLimiter($GLOBALS['clock']);
}

foreach (['2030-01-01 00:00:00.7Z', '1969-12-31 23:59:30.7Z', '0001-01-01Z', '9999-12-31Z'] as $time) {
    $limiter = limiter_at($time);
    $limiter->take('k', 1, 60);
    $clock->move('+59999999 microseconds');
    show($limiter->take('k', 1, 60), 'resetIn');
    $clock->move('+1 microsecond');
    show($limiter->take('k', 1, 60), 'resetIn');
}

echo "renewed\n";
$limiter = limiter_at('2030-01-01Z');
$limiter->take('k', 2, 60, true);
$clock->move('+20 seconds');
$limiter->take('k', 2, 60, true);
$clock->move('+59 seconds');
show($limiter->take('k', 2, 60, true), 'resetIn');

echo "stepped back\n";
$clock->move('-1 hour');
show($limiter->take('k', 2, 60), 'resetIn');

echo "the hour that summer time repeats\n";
$limiter = limiter_at('2030-10-27 00:30Z');
$clock->time = $clock->time->setTimezone(new DateTimeZone('Europe/Berlin'));
$limiter->take('k', 1, 3601);
$clock->time = $clock->time->add(new DateInterval('PT1H'));
show($limiter->take('k', 1, 3601), 'resetIn');

echo "purged\n";
$limiter->take('short', 1, 1);
$limiter->take('long', 1, 60);
var_dump($limiter->purgeExpired());
$clock->move('+1 second');
var_dump($limiter->purgeExpired(), $limiter->purgeExpired());
show($limiter->take('long', 1, 60));

echo "another instance\n";
show((new Ration\InMemoryRateLimiter($clock))->take('long', 1, 60));
--EXPECTF--
refused resetIn=1
accepted resetIn=60
refused resetIn=1
accepted resetIn=60
refused resetIn=1
accepted resetIn=60
refused resetIn=1
accepted resetIn=60
renewed
refused resetIn=1
stepped back
refused resetIn=1
the hour that summer time repeats
refused resetIn=1
purged
int(0)
int(2)
int(0)
refused used=1
another instance
accepted used=1
