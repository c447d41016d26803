--TEST--
A request is matched to its policies, and an edit of the tiers is noticed
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\Limiter;

file_put_contents('site.ini', <<<END
    [server]
    trusted_proxies = 10.0.0.0/8
    [policy login]
    match = POST /login
    limits = 1/h
    exempt = 198.51.100.0/24
    [policy api]
    match = api.example.com/v1/*
    key = header:X-Api-Key
    limits = 5/min
    tier.pro = 50/min
    tiers = customers.txt
    [policy visitor]
    match = /*
    skip = /static/*
    limits = 20/h
    END);
file_put_contents('customers.txt', "abc pro\n");

function explain(mixed ...$request): Ration\RequestMatch
{
    $match = Limiter::fromPolicyFile('site.ini')->match(...$request);
    echo $match->client;
    foreach ($match->limits as $limits) {
        echo rtrim(", {$limits->policy()} {$limits->key()} {$limits->tier()}");
    }
    echo implode(array_map(fn($name) => ", exempt from $name", $match->exempt)), "\n";
    return $match;
}

explain('POST', '/a/..//%4Cogin/?x', '2001:db8::1');
explain('GET', '/static/a.css', '192.0.2.7');
explain('POST', '/login', '10.0.0.1', ['x-forwarded-for' => ['192.0.2.1', '198.51.100.9, 10.0.0.2'], 5 => 'x']);
explain('POST', '/login', '192.0.2.7', ['X-Forwarded-For' => '198.51.100.9']);
explain('GET', '/static/a.css', '192.0.2.7', policy: 'login');

echo "tiers\n";
$api = ['GET', '/v1/x', '192.0.2.7', ['X-Api-Key' => 'abc'], 'api.example.com:443'];
explain(...$api);
file_put_contents('customers.txt', "abcd pro\n");
explain(...$api);

echo "a key that is sent twice, or too often\n";
explain('GET', '/v1/x', '192.0.2.7', ['X-Api-Key' => ['a', 'b']], 'api.example.com');
$keys = ['X-Api-Key' => array_map(strval(...), range(1, 99))];
$flood = explain('GET', '/v1/x', '192.0.2.7', $keys, 'api.example.com')->limits[0];
show($flood->take(), 'denied');

echo "header fields\n";
$limiter = Limiter::fromPolicyFile('site.ini', clock: new Clock());
$login = $limiter->match('POST', '/login', '192.0.2.7')->limits;
show($limiter->takeAll($login), 'headers');
foreach ($limiter->takeAll($login, headers: true)->headers as $name => $value) {
    echo "$name: $value\n";
}
$other = $limiter->withPolicies(['api' => ['limits' => '5/h']], server: ['headers' => 'x-ratelimit']);
echo $other->policy('api', 'k')->take(headers: true)->headers['X-RateLimit-Remaining'], "\n";
echo $limiter->limit('k', '5/h')->take(headers: true)->headers['RateLimit'], "\n";

echo "mistakes\n";
show_thrown(fn() => $other->match('GET', '/', '192.0.2.7'));
show_thrown(fn() => explain('GET', '', '192.0.2.7'));
show_thrown(fn() => explain('GET', "/static/\0/../../login", '192.0.2.7'));
show_thrown(fn() => explain('GET', '/', 'localhost'));
show_thrown(fn() => explain('GET', '/', '192.0.2.7', ['X-Api-Key' => null]));
var_dump($limiter->checkPolicies(), count($limiter->withPolicies([], ['token' => '$TOKEN'])->checkPolicies()));
--EXPECTF--
2001:db8::1, login 2001:db8::/64, visitor 2001:db8::/64
192.0.2.7
198.51.100.9, visitor 198.51.100.9, exempt from login
192.0.2.7, login 192.0.2.7, visitor 192.0.2.7
192.0.2.7, login 192.0.2.7
tiers
192.0.2.7, api header..ba7816bf%x pro, visitor 192.0.2.7
192.0.2.7, api header..ba7816bf%x, visitor 192.0.2.7
a key that is sent twice, or too often
192.0.2.7, api header..ca978112%s, api header..3e23e816%s, visitor 192.0.2.7
192.0.2.7, api %s deny, visitor 192.0.2.7
refused denied=true
header fields
accepted headers=[]
Retry-After: 3600
RateLimit: "login";r=0;t=3600
RateLimit-Policy: "login";q=1;w=3600, "visitor";q=20;w=3600
4
"default";r=4;t=3600
mistakes
InvalidArgumentException: no policy has a match, so nothing would be limited; add one, such as match = /*, or name a policy
InvalidArgumentException: %spath%S
InvalidArgumentException: $target must not hold a NUL byte
InvalidArgumentException: %slocalhost%s
InvalidArgumentException: $headers must give a string or a list of strings for each name, not null
array(0) {
}
int(2)
