--TEST--
A store file is measured, and grows under a limiter that is using it
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

$limiter = new Ration\Limiter('store?keys=1000&log_space=64K');
$other = new Ration\Limiter('store', persistent: false);
$other->take('k', 5, 3600);
$before = $limiter->stats();
echo json_encode(array_slice($before, 0, 4)), "\n";

$limiter->resize(keys: 50_000);
$limiter->resize(logSpace: 1 << 20);
$after = $other->stats();
var_dump($after['capacity'], $after['logSpace'], $after['size'] > $before['size']);
show($other->take('k', 5, 3600));
$limiter->verify();
show_thrown(fn() => $limiter->resize(keys: 10));
show_thrown(fn() => (new Ration\Limiter('redis+unix://' . start_redis()))->verify());
--EXPECTF--
{"capacity":1000,"liveKeys":1,"logSpace":65536,"logSpaceUsed":0}
int(50000)
int(1048576)
bool(true)
accepted used=2
InvalidArgumentException: %s
InvalidArgumentException: %s
