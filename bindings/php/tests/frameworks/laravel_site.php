<?php

use Illuminate\Contracts\Http\Kernel;
use Illuminate\Support\Facades\Route;
use Ration\Laravel\RateLimit;

require __DIR__ . '/site.inc';
require __DIR__ . '/laravel.inc';

$app = laravel_application();
$app->bind(Ration\Limiter::class, fn() => Ration\Limiter::fromPolicyFile('site.ini'));
$cors = fn($request, $next) =>
    tap($next($request), fn($response) => $response->headers->set('Access-Control-Allow-Origin', '*'));
$app->instance('cors', $cors);
$kernel = $app->make(Kernel::class)->pushMiddleware('cors')->pushMiddleware(RateLimit::class);
Route::aliasMiddleware('ration', RateLimit::class);
Route::get('/search', fn() => 'served')->middleware('ration:5/h');
Route::get('/report', fn() => 'served')->middleware('ration:5/h');
$app->bind('plan', fn($app) => new RateLimit(
    $app,
    key: fn($request) => $request->header('X-Team'),
    tier: fn($request) => $request->header('X-Tier'),
    cost: fn($request) => (int) $request->header('X-Cost', '1'),
    skip: fn($request) => $request->hasHeader('X-Free'),
));
Route::get('/plan', fn() => 'served')->middleware('plan:plan');
Route::get('/upstream', fn() => call_upstream());
Route::post('/login', fn() => response('', (int) $_SERVER['QUERY_STRING']));
Route::get('/job', fn() => response()->stream(fn() => print(work())))->middleware('ration:1 concurrent lease=1s');

$_SERVER['HTTP_ACCEPT'] = 'application/json';
$response = $kernel->handle($request = Illuminate\Http\Request::capture());
$kernel->terminate($request, $response->sendHeaders()->sendContent());
