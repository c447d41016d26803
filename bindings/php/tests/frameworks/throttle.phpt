--TEST--
Under throttle's alias and with its parameters, the middleware answers as throttle does
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/laravel.inc';

use Illuminate\Cache\{ArrayStore, RateLimiter, Repository};
use Illuminate\Cache\RateLimiting\Limit;
use Illuminate\Support\Facades\Route;

$routes = [
    'a' => '2,60', 'b' => '2,60', 'own' => '2,60,own', 'either' => '1|2,60,either', 'quota' => 'quota,60,quota',
    'named' => 'uploads', 'everyone' => 'everyone', 'custom' => 'custom',
];
foreach ([Illuminate\Routing\Middleware\ThrottleRequests::class, Ration\Laravel\RateLimit::class] as $middleware) {
    ob_start();
    $app = laravel_application();
    $app->instance(RateLimiter::class, $named = new RateLimiter(new Repository(new ArrayStore())));
    $named->for('uploads', fn($request) => $request->user() ? Limit::none() : Limit::perHour(2)->by($request->ip()));
    $named->for('everyone', fn() => [Limit::perHour(4), Limit::perHour(9)->by('wide')]);
    $named->for('custom', fn() => Limit::perHour(1)->response(fn($request, $headers) => response('', 418, $headers)));
    Route::aliasMiddleware('throttle', $middleware);
    foreach ($routes as $path => $parameters) {
        Route::get($path, fn() => 'served')->middleware("throttle:$parameters");
        echo "$path:";
        foreach ([['HTTP_X_USER' => 'alice'], ...$path === 'quota' ? [] : [[]]] as $who) {
            foreach ([1, 2, 2, 2] as $host) {
                $response = laravel_send($app, 'GET', $path, [...$who, 'REMOTE_ADDR' => "192.0.2.$host"]);
                echo ' ', $response->getStatusCode(), '/', $response->headers->get('X-RateLimit-Remaining');
            }
        }
        echo "\n";
    }
    Route::get('token', fn() => 'served')->middleware(['throttle:uploads', 'auth:token']);
    $withToken = fn() => laravel_send($app, 'GET', 'token', ['HTTP_X_TOKEN' => 'alice'])->getStatusCode();
    show_statuses('behind a guard', ...array_map($withToken, [1, 2, 3]));
    $transcripts[] = ob_get_clean();
}
echo implode("but ration's\n", array_unique($transcripts));
--EXPECTF--
a: 200/1 200/0 429/0 429/0 200/1 200/1 200/0 429/0
b: 429/0 429/0 429/0 429/0 200/0 429/0 429/0 429/0
own: 200/1 200/0 429/0 429/0 200/1 200/1 200/0 429/0
either: 200/1 200/0 429/0 429/0 200/0 200/0 429/0 429/0
quota: 200/2 200/1 200/0 429/0
named: 200/ 200/ 200/ 200/ 200/1 200/1 200/0 429/0
everyone: 200/3 200/2 200/1 200/0 429/0 429/0 429/0 429/0
custom: 200/0 418/0 418/0 418/0 418/0 418/0 418/0 418/0
behind a guard: 200 200 200
