--TEST--
A signal handler runs during a wait, and if it throws, the turn is given back
--EXTENSIONS--
ration
posix
--FILE--
<?php
require __DIR__ . '/support.inc';

$paced = (new Ration\Limiter())->limit('k', '1/h sliding');
$paced->take();

$parent = getmypid();
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, function () use (&$signals) {
    if (++$signals === 3) {
        throw new RuntimeException('stop');
    }
});
if (($child = pcntl_fork()) === 0) {
    while (posix_getppid() === $parent) {
        usleep(5000);
        $paced->peek()->retryAfter > 3600 && posix_kill($parent, SIGUSR1);
    }
    exit;
}
show_thrown(fn() => $paced->take(wait: 7200));
posix_kill($child, SIGKILL);
var_dump($paced->peek()->retryAfter <= 3600);
--EXPECTF--
RuntimeException: stop
bool(true)
