--TEST--
A store that fails throws or degrades, and never shows its password
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\{Limiter, Throttle};
use Ration\Exception\RateLimiterException;

$down = "redis+unix://:hunter2@$scratch/nobody.sock";
$e = show_thrown(fn() => (new Limiter($down))->take('k', 1, 60));
var_dump($e->getCode() === RateLimiterException::UNAVAILABLE);
show_thrown(fn() => (new Throttle(1, 1, 1, store: $down))->waitForRequest());

foreach (['accept', 'refuse', 'local&fallback=memory:'] as $policy) {
    $limiter = new Limiter("$down?on_failure=$policy");
    show($limiter->take('k', 1, 60), 'degraded');
    show($result = $limiter->limit('k', '1/min')->take(), 'degraded');
}
echo $result->error, "\n";

file_put_contents('notes.txt', str_repeat("not a store\n", 1000));
$e = show_thrown(fn() => new Limiter('notes.txt'));
var_dump($e->getCode() === RateLimiterException::DAMAGED);

$small = new Limiter('small?keys=100&max_size=0');
$e = show_thrown(fn() => array_map(fn($i) => $small->take("k$i", 1, 3600), range(1, 10000)));
var_dump($e->getCode() === RateLimiterException::FULL);

ini_set('zend.exception_ignore_args', '0');
file_put_contents('policies.ini', "[policy api]\nlimits = 1/s\n");
ob_start();
var_dump(new Limiter($down), (new Limiter($down))->limit('k', '1/s'), new Throttle(1, 1, 1, store: $down));
$opens = [
    fn() => new Limiter("$down?typo=1"),
    fn() => Limiter::fromPolicyFile('policies.ini', "$down?typo=1"),
    fn() => new Throttle(1, 1, 1, store: "$down?typo=1"),
];
foreach ($opens as $open) {
    var_dump(show_thrown($open)->getTrace()[0]);
}
phpinfo(INFO_MODULES);
$shown = ob_get_clean();
var_dump(substr_count($shown, 'nobody.sock'), substr_count($shown, 'object(SensitiveParameterValue)'));
var_dump(str_contains($shown, 'hunter2'));
--EXPECTF--
Ration\Exception\RateLimiterException: redis+unix:%s/nobody.sock%s
bool(true)
Ration\Exception\RateLimiterException: redis+unix:%s/nobody.sock%s
accepted degraded=true
accepted degraded=true
refused degraded=true
refused degraded=true
accepted degraded=true
refused degraded=true
redis+unix:%s/nobody.sock%s
Ration\Exception\RateLimiterException: file:notes.txt: %s
bool(true)
Ration\Exception\RateLimiterException: file:small: %s
bool(true)
int(3)
int(3)
bool(false)
