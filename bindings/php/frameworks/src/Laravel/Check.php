<?php

declare(strict_types=1);

namespace Ration\Laravel;

use Closure;
use Ration\Http\Gate;

/**
 * One limit that a request has to pass.
 *
 * @internal
 */
final class Check
{
    /** @param ?Closure $respond the response() of one of Laravel's named limiters */
    public function __construct(
        public readonly string $identity,
        public readonly Gate $gate,
        public readonly Closure $key,
        public readonly ?Closure $respond = null,
    ) {
    }
}
