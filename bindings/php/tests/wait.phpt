--TEST--
A take sleeps for its turn, or is refused at once
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

$limiter = new Ration\Limiter();
foreach (['1/50ms', '1/50ms sliding', '1/50ms bucket'] as $rule) {
    $limits = $limiter->limit($rule, $rule);
    $started = hrtime(true);
    $limits->take();
    $result = $limits->take(wait: 60);
    var_dump($result->accepted && $result->waitedMs <= 50 && hrtime(true) - $started >= 49_999_000);
}

$limits = $limiter->limit('k', '1/h sliding');
$limits->take();
show($limits->take(wait: 1800), 'used', 'waitedMs');
--EXPECTF--
bool(true)
bool(true)
bool(true)
refused used=1 waitedMs=0
