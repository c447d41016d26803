<?php
// What the two pages for PHP-FPM share.

chdir(getenv('SITE'));
require getenv('RATION_AUTOLOAD');

/** Outlasts a lease of one second, and goes on until the test lets it stop. */
function work(): string
{
    file_exists('stop') or usleep(1_300_000);
    touch('outlasted');
    while (!file_exists('stop')) {
        usleep(10_000);
    }
    return 'done';
}

/** Calls someone else's service, which asks for a pause if the request has X-Pause. */
function call_upstream(): string
{
    $upstream = (new Ration\Limiter())->limit('upstream', '100/h');
    $upstream->hold();
    if (isset($_SERVER['HTTP_X_PAUSE'])) {
        $upstream->observe(429, ['Retry-After' => $_SERVER['HTTP_X_PAUSE']]);
    }
    return 'served';
}
