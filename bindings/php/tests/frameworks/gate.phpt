--TEST--
A Gate keeps rules apart, knows a Unix socket, and frees a lease however the script ends
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\Http\Gate;

foreach (['100/min', '9/day calendar tz=-05:30', '9/day calendar tz=+05:30', str_repeat('1000/min, ', 8)] as $rule) {
    echo Gate::nameOf($rule), "\n";
}

$admit = fn(Gate $gate, array $headers = []) => $gate->admit('GET', '/', 'unix:', $headers, null, print_r(...));
$gate = Gate::forRule('1/h', 'memory:', ['127.0.0.1']);
$from = fn(string $client) => $admit($gate, ['X-Forwarded-For' => $client])->status ?? 200;
show_statuses('a Unix socket', $from('192.0.2.1'), $from('192.0.2.2'), $from('192.0.2.2'));

$gate = Gate::forRule('1 concurrent', 'memory:');
$status = fn() => $admit($gate)->status ?? 200;
show_statuses('before a fatal error', $status(), $status());
register_shutdown_function(fn() => show_statuses('after it', $status()));
ini_set('memory_limit', '8M');
str_repeat('x', 1 << 24);
--EXPECTF--
100-min
9-day-calendar-tz-05-30
9-day-calendar-tz-05-30-c0e29b06
1000-min-1000-min-1000-min-1000-min-1000-min-1000-min-1-f271bdf4
a Unix socket: 200 200 429
before a fatal error: 200 429
%AFatal error: Allowed memory size%s
after it: 200
