--TEST--
A lease is held until it is released or runs out
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

on_each_store(function (Ration\Limiter $limiter) {
    $jobs = $limiter->limit('k', '2 concurrent lease=1h', '9/h');
    $first = $jobs->take()->receipt;
    $jobs->take();
    show($jobs->take(), 'binding');
    show($jobs->peek(), 'receipt');
    var_dump($jobs->extend($first), $jobs->release($first), $jobs->release($first), $jobs->extend($first));
    echo json_encode(array_column($jobs->take()->limits, 'used')), "\n";
});

echo "a holder that is gone\n";
$clock = new Clock();
$job = (new Ration\Limiter(clock: $clock))->limit('k', '1 concurrent lease=30s');
$receipt = $job->take()->receipt;
$clock->move('+20 seconds');
var_dump($job->extend($receipt));
$clock->move('+29 seconds');
show($job->take(), 'retryAfter');
show($job->take(wait: 5), 'waitedMs');
var_dump($job->extend($receipt));
--EXPECTF--
refused binding=0
refused receipt=null
bool(true)
bool(true)
bool(false)
bool(false)
[2,3]
a holder that is gone
bool(true)
refused retryAfter=1
accepted waitedMs=1000
bool(false)
