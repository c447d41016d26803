--TEST--
Policies made in code have blocks, penalties and tiers
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

$policies = [
    'login' => ['limits' => '1/h', 'penalty' => ['2h', '3h'], 'shadow' => false],
    404 => ['limits' => '1/h', 'tier.pro' => ['5/h', '9/d'], 'tier.partner' => 'unlimited', 'tier.abuser' => 'deny'],
];
on_each_store(function (Ration\Limiter $limiter) use ($policies) {
    $limiter = $limiter->withPolicies($policies);
    $blocks = fn(?string $policy = null) =>
        print(json_encode(array_column($limiter->blocks($policy), 'policy', 'key')) . "\n");

    echo "blocked\n";
    $alice = $limiter->policy('login', "al\0ice");
    var_dump($alice->block(seconds: 600), $alice->block(0.5) > 500);
    show($alice->take(), 'blocked', 'penalized');
    $blocks();
    $blocks('404');
    var_dump($alice->unblock(), $alice->unblock());

    echo "penalized\n";
    show($alice->take(), 'blocked');
    show($alice->take(), 'blocked', 'penalized', 'retryAfter');
    var_dump($alice->clear(), $alice->clear());
    $blocks();

    echo "tiers\n";
    foreach ([null, 'pro', 'partner', 'abuser'] as $tier) {
        $limits = $limiter->policy('404', 'bob', tier: $tier);
        echo $limits->key(), ' ', $limits->tier() ?? '-', ' ';
        show($limits->take(), 'limit', 'used', 'denied');
    }
    show_thrown(fn() => $limiter->policy('404', 'bob', 'gold'));

    echo "a whole policy\n";
    $limiter->policy('login', 'a')->take();
    $limiter->policy('login', 'b')->take();
    echo json_encode($limiter->countKeys()), "\n";
    var_dump($limiter->clearPolicy('login'));
    echo json_encode($limiter->countKeys()), "\n";

    echo "a plain key\n";
    $limiter->take('a', 1, 3600);
    var_dump($limiter->forget('a'), $limiter->forget('a'));
});

echo "in time\n";
$clock = new Clock();
$limiter = (new Ration\Limiter(clock: $clock))->withPolicies($policies);
$limiter->policy('login', 'alice')->block(90);
$clock->move('+30 seconds');
echo json_encode($limiter->blocks()), "\n";
--EXPECTF--
blocked
int(600)
bool(true)
refused blocked=true penalized=false
{"al\u0000ice":"login"}
[]
bool(true)
bool(false)
penalized
accepted blocked=false
refused blocked=true penalized=true retryAfter=7200
bool(true)
bool(false)
[]
tiers
bob - accepted limit=1 used=1 denied=false
bob pro accepted limit=5 used=2 denied=false
bob partner accepted limit=0 used=0 denied=false
bob abuser refused limit=0 used=0 denied=true
InvalidArgumentException: %sgold%s
a whole policy
{"login":2,"404":1}
int(2)
{"login":0,"404":1}
a plain key
bool(true)
bool(false)
in time
[{"policy":"login","key":"alice","endsIn":60}]
