--TEST--
Stores stay open, within a bound, and a replaced file is noticed
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\Limiter;

$small = 'keys=10&log_space=0';
$descriptors = fn() => count(scandir('/proc/self/fd'));
$take = fn(?string $url) => show((new Limiter($url))->take('k', 9, 3600));

echo "opened once\n";
$take('memory:');
$take("first?$small");
$before = $descriptors();
$limiters = array_map(fn() => new Limiter("first?$small"), range(1, 100));
var_dump($descriptors() - $before, kept_open('Stores'));

echo "many stores\n";
$open = fn(int $from, int $to) => array_map(fn($i) => (bool) new Limiter("$i?$small"), range($from, $to));
$open(1, 40);
$before = $descriptors();
$open(41, 100);
var_dump($descriptors() - $before, kept_open('Stores'));
show($limiters[0]->take('k', 9, 3600));
$take('memory:');

echo "removed\n";
$take("first?$small");
unlink('first');
$take("first?$small");

echo "the same relative path elsewhere\n";
mkdir('elsewhere');
chdir('elsewhere');
$take("first?$small");

echo "a path that has to be escaped\n";
$take("a\"b?$small");
$take("a\"b?$small");
unlink('a"b');
$take("a\"b?$small");

echo "another default\n";
$take(null);
putenv('RATION_STORE=memory:');
$take(null);
--EXPECTF--
opened once
accepted used=1
accepted used=1
int(0)
int(2)
many stores
int(0)
int(32)
accepted used=2
accepted used=2
removed
accepted used=3
accepted used=1
the same relative path elsewhere
accepted used=1
a path that has to be escaped
accepted used=1
accepted used=2
accepted used=1
another default
accepted used=1
accepted used=3
