--TEST--
Each unit has a cost of its own, which can be settled or forced
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';

on_each_store(function (Ration\Limiter $limiter) {
    $model = $limiter->limit('k', '5/h, 1000 tokens/h');
    $used = fn() => print(json_encode(array_column($model->peek(costs: ['tokens' => 0])->limits, 'used')) . "\n");
    echo json_encode($model->rules(), JSON_UNESCAPED_SLASHES), "\n";
    show_thrown(fn() => $model->take());
    show_thrown(fn() => $model->take(costs: ['tokens' => 1, 'bytes' => 1]));

    echo "down, once\n";
    $receipt = $model->take(2, receipt: true, costs: ['tokens' => 600])->receipt;
    show_thrown(fn() => $model->settle($receipt));
    show_thrown(fn() => $model->settle($receipt, -1, ['tokens' => 100]));
    var_dump($model->settle($receipt, costs: ['tokens' => 100]), $model->settle($receipt, costs: ['tokens' => 0]));
    $used();

    echo "up, past the limit\n";
    $model->settle($model->take(receipt: true, costs: ['tokens' => 1])->receipt, cost: 0, costs: ['tokens' => 1500]);
    $used();
    show($model->take(costs: ['tokens' => 1]), 'binding', 'used');

    echo "forced\n";
    show($model->take(costs: ['tokens' => 5000], force: true), 'used');
    var_dump($model->giveBack(costs: ['tokens' => 6000]));
    $used();

    echo "a quota of bytes\n";
    show($limiter->limit('k', '1000000000000000 bytes/day')->take(costs: ['bytes' => 10 ** 14]), 'remaining');
});
--EXPECTF--
["5/h","1000 tokens/h"]
InvalidArgumentException: %stokens%s
InvalidArgumentException: %s"bytes"%s
down, once
InvalidArgumentException: the real cost is missing%s
InvalidArgumentException: the cost must be 0 to %d, not -1
bool(true)
bool(false)
[2,100]
up, past the limit
[2,1600]
refused binding=1 used=1600
forced
accepted used=6600
bool(true)
[2,600]
a quota of bytes
accepted remaining=900000000000000
