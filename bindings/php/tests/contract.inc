<?php
// What every RateLimiter does, whatever the time. Prints only what is wrong.

/** $later is the period of later takes. A Limiter has a count for each period, and the others have one. */
function check_contract(Ration\RateLimiter $limiter, int $later = 9 * 3600): void
{
    $expect = function (string $what, Ration\RateLimitResult $result, bool $accepted, int $used) {
        if ($result->accepted !== $accepted || $result->used !== $used || $result->resetIn < 1) {
            echo "$what: ", json_encode($result), "\n";
        }
        return $result->resetIn;
    };
    $hour = 3600;

    $resetIn = $expect('first', $limiter->take(key: 'a', limit: 2, windowSeconds: $hour), true, 1);
    $resetIn === $hour or print("a new window lasts $resetIn s\n");
    $resetIn = $expect('second', $limiter->take('a', 2, $later), true, 2);
    $resetIn <= $hour or print("a fixed window moved\n");
    $resetIn = $expect('third', $limiter->take('a', 2, $later, renew: true), false, 2);
    $resetIn <= $hour or print("a refusal renewed the window\n");
    $expect('lower limit', $limiter->take('a', 1, $hour), false, 2);
    $expect('another key', $limiter->take("a\0b", 1, $hour), true, 1);

    $limiter->giveBack(key: 'a');
    $resetIn = $expect('given back', $limiter->take('a', 2, $later, renew: true), true, 2);
    $resetIn === $later or print("a renewed window lasts $resetIn s\n");
    $limiter->clear(key: 'a');
    $limiter->giveBack('a');
    $limiter->giveBack('a');
    $expect('cleared', $limiter->take('a', 1, $hour), true, 1);

    $most = 2147483647;
    $resetIn = $expect('largest', $limiter->take(str_repeat('k', 4096), $most, $most), true, 1);
    $resetIn === $most or print("the largest window lasts $resetIn s\n");

    $invalid = [['', 5, 1], [str_repeat('k', 4097), 5, 1]];
    foreach ([0, -1, $most + 1, PHP_INT_MAX, PHP_INT_MIN] as $number) {
        array_push($invalid, ['a', $number, $hour], ['a', 5, $number]);
    }
    foreach ($invalid as $arguments) {
        try {
            $limiter->take(...$arguments, renew: true);
            echo 'allowed: ', json_encode($arguments), "\n";
        } catch (InvalidArgumentException) {
        }
    }
    $expect('after invalid arguments', $limiter->take('a', 1, $hour), false, 1);
    echo "checked\n";
}
