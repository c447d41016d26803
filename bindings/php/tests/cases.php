<?php

// Usage: cases.php POLICIES STORE. Answers the steps of tests/cases/table.py.

declare(strict_types=1);

use Ration\{Limiter, LimiterResult, Limits};

function figures(LimiterResult $result): array
{
    return [
        ...get_object_vars($result),
        'shadow_refused' => $result->shadowRefused,
        'each' => array_map(figures(...), $result->limits),
        'receipt' => $result->accepted ? $result->receipt : null, // A refusal's is the receipt for nothing.
    ];
}

function answer(Limits $limits, array $step): array
{
    $costs = array_intersect_key($step, ['cost' => 0, 'costs' => 0]);
    $receipt = $step['receipt'] ?? false;
    $answer = match ($step['do']) {
        'take' => $limits->take(...$costs, receipt: $receipt),
        'peek' => $limits->peek(...$costs),
        'give_back' => $receipt ? $limits->giveBackReceipt($receipt) : $limits->giveBack(...$costs),
        'settle' => $limits->settle($receipt, ...$costs),
        'release' => $limits->release($receipt),
        'extend' => $limits->extend($receipt),
        'clear' => $limits->clear(),
    };
    return is_bool($answer) ? ['done' => $answer] : figures($answer);
}

$limiter = Limiter::fromPolicyFile($argv[1], $argv[2]);
$read = fn(array $given): Limits => isset($given['rules'])
    ? $limiter->limit($given['key'], $given['rules'])
    : $limiter->policy($given['policy'], $given['key'], $given['tier'] ?? null);

while (($line = fgets(STDIN)) !== false) {
    $step = json_decode($line, true);
    try {
        $parts = array_map($read, $step['limits']);
        $limits = array_reduce(array_slice($parts, 1), fn($all, $more) => $all->and($more), $parts[0]);
        echo json_encode(answer($limits, $step)), "\n";
    } catch (InvalidArgumentException $mistake) {
        echo json_encode(['error' => $mistake->getCode() === 413 ? 'never_fits' : 'invalid']), "\n";
    }
}
