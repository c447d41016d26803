--TEST--
A lease is renewed while PHP is busy, in a forked child too, and its loss is noticed
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\{Hold, Limiter};

ini_set('error_log', 'errors.log');
on_each_store(function (Limiter $limiter) {
    $outlast = fn(string $key) => $limiter->limit($key, '1 concurrent lease=1s')->hold(function (Hold $hold) {
        usleep(1_300_000);
        return (int) (!$hold->lost() && $hold->extend());
    });
    $job = $limiter->limit('parent', '1 concurrent lease=1s');
    $hold = $job->hold();
    var_dump(sum_of_processes(2, fn(int $i) => $outlast("child $i")), $hold->lost(), $job->peek()->accepted);

    $job->clear();
    while (!$hold->lost()) {
        usleep(10_000);
    }
    var_dump($hold->finish());
});
--EXPECTF--
int(2)
bool(false)
bool(false)
bool(false)
