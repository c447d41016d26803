--TEST--
Limits offer rule text, costs, peeks, receipts and several limits at once
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

foreach (['store?keys=1000', 'redis+unix://' . start_redis()] as $url) {
    ob_start();
    $limiter = new Ration\Limiter($url);
    foreach (['10/day', '10 per day sliding', '10/d bucket'] as $rule) {
        $limits = $limiter->limit(key: $rule, rule: $rule);
        show($limits->peek(), 'used', 'remaining');
        show($limits->take(cost: 8), 'used', 'remaining');
        show($refused = $limits->take(5), 'used', 'remaining');
        var_dump($refused->retryAfter > 3600, $refused->retryAfter === (int) ceil($refused->retryAfterMs / 1000));
        var_dump($limits->giveBack(cost: 3));
        $receipt = $limits->take(5, receipt: true)->receipt;
        var_dump($limits->giveBackReceipt($limits->take(receipt: true)->receipt));
        var_dump($limits->giveBackReceipt(receipt: $receipt), $limits->giveBackReceipt($receipt));
        show($limits->peek(cost: 6));
        $limits->clear();
        var_dump($limits->giveBack());
        $transcripts[] = ob_get_contents();
        ob_clean();
    }
    ob_end_clean();
}
echo implode(array_unique($transcripts));

echo "one key, two rules\n";
$result = $limiter->limit('k', '5/day', '3/h')->take();
show($result, 'binding', 'limit', 'remaining');
foreach ($result->limits as $each) {
    show($each, 'remaining', 'resetIn');
}

echo "the same text after a faulty one\n";
$limiter->limit('k', '5/h');
show_thrown(fn() => $limiter->limit('k', '7/h, often'));
echo implode($limiter->limit('k', '5/h')->rules()), "\n";

echo "two keys\n";
$everyone = $limiter->limit('everyone', '10/h');
for ($i = $passed = 0; $i < 20; $i++) {
    $passed += (int) $everyone->and('alice', '1/h')->take()->accepted;
}
var_dump($passed);
show($everyone->peek(), 'remaining', 'limits');
show($limiter->take('everyone', 10, 3600), 'remaining');
--EXPECTF--
accepted used=0 remaining=10
accepted used=8 remaining=2
refused used=8 remaining=2
bool(true)
bool(true)
bool(true)
bool(false)
bool(true)
bool(false)
refused used=5
bool(false)
one key, two rules
accepted binding=1 limit=3 remaining=2
accepted remaining=4 resetIn=86400
accepted remaining=2 resetIn=3600
the same text after a faulty one
InvalidArgumentException: %soften%s
5/h
two keys
int(1)
accepted remaining=9 limits=[]
accepted remaining=8
