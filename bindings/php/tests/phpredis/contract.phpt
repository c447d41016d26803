--TEST--
RedisRateLimiter keeps the contract and the same counters, whatever phpredis's options
--EXTENSIONS--
ration
redis
--FILE--
<?php
require __DIR__ . '/../support.inc';
require __DIR__ . '/../contract.inc';

$socket = start_redis();
$plain = connect_redis($socket);
$tuned = connect_redis($socket);
$tuned->setOption(Redis::OPT_PREFIX, 'site:');
$tuned->setOption(Redis::OPT_SERIALIZER, Redis::SERIALIZER_PHP);
$tuned->setOption(Redis::OPT_COMPRESSION, Redis::COMPRESSION_LZF);
$tuned->setOption(Redis::OPT_REPLY_LITERAL, true);

check_contract(new Ration\RedisRateLimiter(redis: $plain, prefix: ''));
check_contract($limiter = new Ration\RedisRateLimiter($tuned, 'app:'));
var_dump($tuned->getLastError());

echo "a counter that another library wrote\n";
$plain->flushAll();
$plain->set('site:app:k', '3', 1800);
$result = $limiter->take('k', 9, 3600);
var_dump($result == new Ration\RateLimitResult(true, 4, $result->resetIn), $result->resetIn <= 1800);
show((new Ration\Limiter("redis+unix://$socket?prefix=site:app:"))->limit('k', '9/h counter')->take());
echo json_encode([$plain->keys('*'), $plain->get('site:app:k')]), "\n";

echo "scripts flushed\n";
$plain->script('flush');
show($limiter->take('k', 9, 3600));

echo "cloned, serialized\n";
show_thrown(fn() => clone $limiter);
show_thrown(fn() => serialize($limiter));
--EXPECTF--
checked
checked
NULL
a counter that another library wrote
bool(true)
bool(true)
accepted used=5
[["site:app:k"],"5"]
scripts flushed
accepted used=6
cloned, serialized
Error: Trying to clone an uncloneable object of class Ration\RedisRateLimiter
Exception: Serialization of 'Ration\RedisRateLimiter' is not allowed
