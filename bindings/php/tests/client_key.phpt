--TEST--
A client is known by its address or network, and only trusted proxies speak for it
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

$limiter = new Ration\Limiter();
echo $limiter->clientKey('::ffff:192.0.2.7'), "\n";
echo $limiter->clientKey('2001:db8:1:2:3::4'), "\n";
echo $limiter->clientKey('2001:db8:1:2:3::4', ipv6Prefix: 48), "\n";
echo $limiter->clientKey('127.0.0.1', '203.0.113.9, 192.0.2.7'), "\n";
echo $limiter->clientKey('10.0.0.1', forwardedFor: '192.0.2.7'), "\n";
show_thrown(fn() => $limiter->clientKey('localhost'));
show_thrown(fn() => $limiter->clientKey('::1', ipv6Prefix: 129));

file_put_contents('policies.ini', "[server]\ntrusted_proxies = 10.0.0.0/8\n[policy api]\nlimits = 1/s\n");
echo Ration\Limiter::fromPolicyFile('policies.ini')->clientKey('10.0.0.1', '192.0.2.7'), "\n";
--EXPECTF--
192.0.2.7
2001:db8:1:2::/64
2001:db8:1::/48
192.0.2.7
10.0.0.1
InvalidArgumentException: %slocalhost%s
InvalidArgumentException: $ipv6Prefix must be 1 to 128, not 129
192.0.2.7
