--TEST--
Cloning, serializing, reflection and cycles do not crash
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

use Ration\{InMemoryRateLimiter, Limiter, RateLimitResult, Throttle};

$limits = (new Limiter())->limit('k' . random_int(1, 9), '5/h', '9/d');
foreach ([new InMemoryRateLimiter(), new Limiter(), $limits, $limits->hold(), new Throttle(1, 1, 1)] as $object) {
    $class = $object::class;
    $attempts = [
        fn() => clone $object,
        fn() => serialize($object),
        fn() => unserialize(sprintf('O:%d:"%s":0:{}', strlen($class), $class)),
        fn() => (new ReflectionClass($class))->newInstanceWithoutConstructor(),
        fn() => $object->extra = 1,
        fn() => $object->__construct(...$object instanceof Throttle ? [2, 2, 2] : []),
    ];
    ob_start();
    $thrown = array_filter(array_map(show_thrown(...), $attempts));
    ob_end_clean();
    echo $class, ' refuses ', count($thrown), "\n";
}

echo "results\n";
$makes = [
    fn() => new RateLimitResult(true, 1, 2),
    fn() => (new Limiter())->take('k', 1, 1),
    fn() => $limits->take(receipt: true),
];
foreach ($makes as $make) {
    $result = $make();
    var_dump(clone $result == $result && unserialize(serialize($result)) == $result);
    var_dump(WeakReference::create($make())->get());
}

echo "before its constructor has run\n";
$url = new class {
    public function __toString(): string
    {
        $limiter = debug_backtrace()[1]['object'];
        print_r($limiter);
        show_thrown(fn() => $limiter->take('k', 1, 1));
        show_thrown(fn() => $limiter->limit('k', '1/s')->take());
        return 'memory:';
    }
};
show((new Limiter($url))->take('k', 1, 1));

echo "a cycle through the clock\n";
$clock = new class {
    public object $limiter;
    public function now()
    {
    }
};
$clock->limiter = new InMemoryRateLimiter($clock);
$weak = WeakReference::create($clock);
unset($clock);
gc_collect_cycles();
var_dump($weak->get());

echo "a cycle through limits and policies\n";
$clock = new class {
    public object $match;
    public object $hold;
    public function now()
    {
        return new DateTimeImmutable();
    }
};
$clock->match = (new Limiter(clock: $clock))->withPolicies(['api' => ['limits' => '5/h', 'match' => '/*']])
    ->match('GET', '/', '192.0.2.7')->limits[0]->and('k', '1 concurrent');
$clock->hold = $clock->match->hold();
$weak = WeakReference::create($clock);
unset($clock);
gc_collect_cycles();
var_dump($weak->get());

echo "a clock that replaces one of the limits in a call\n";
$clock = new class {
    public ?object $member;
    public function now()
    {
        $this->member = null;
        return new DateTimeImmutable();
    }
};
$limiter = new Limiter(clock: $clock);
$clock->member = $limiter->limit('k' . random_int(1, 9), '1/h');
show($limiter->takeAll([&$clock->member]));

echo "a hold that outlives its limiter at the script's end\n";
$last = [];
$last[0] = &$last;
$last[1] = (new Limiter('memory:', persistent: false))->withPolicies(['job' => ['limits' => '1 concurrent']])
    ->policy('job', 'k')->hold();
--EXPECTF--
Ration\InMemoryRateLimiter refuses 6
Ration\Limiter refuses 6
Ration\Limits refuses 6
Ration\Hold refuses 6
Ration\Throttle refuses 6
results
bool(true)
NULL
bool(true)
NULL
bool(true)
NULL
before its constructor has run
Ration\Limiter Object
(
)
InvalidArgumentException: the store is NULL%S
InvalidArgumentException: the store is NULL%S
accepted used=1
a cycle through the clock
NULL
a cycle through limits and policies
NULL
a clock that replaces one of the limits in a call
accepted used=1
a hold that outlives its limiter at the script's end
