--TEST--
The middleware limits the routes of a Laravel application
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/laravel.inc';

use Illuminate\Contracts\Http\Kernel;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Route;
use Ration\Laravel\RateLimit;
use Ration\Limiter;

$app = laravel_application();
$status = function (string $method, string $uri, array $server = []) use (&$app): int {
    return laravel_send($app, $method, $uri, $server)->getStatusCode();
};
Route::aliasMiddleware('ration', RateLimit::class);
Route::get('/a', fn() => 'served')->middleware('ration:2/h');
Route::get('/b', fn() => 'served')->middleware(['ration:9/h', 'ration:5/min,1/h']);
Route::get('/job', fn() => $status('GET', '/job') . ' inside')->middleware('ration:1 concurrent,policy=jobs');
Route::get('/fails', fn() => throw new Exception())->middleware('ration:1 concurrent,policy=jobs');

$response = laravel_send($app, 'GET', '/a');
echo $response->getContent(), ' ', $response->headers->get('RateLimit'), "\n";
$another = ['REMOTE_ADDR' => '192.0.2.8'];
show_statuses('one rule', $status('GET', '/a'), $status('GET', '/a'), $status('GET', '/a', $another));
show_statuses('other rules', $status('GET', '/b'), $status('GET', '/b'));
$response = laravel_send($app, 'GET', '/b');
echo $response->headers->get('Content-Type'), ' ', $response->headers->get('RateLimit'), ' ';
echo json_decode($response->getContent())->message, "\n";

$behind = fn(string $client) =>
    $status('GET', '/b', ['REMOTE_ADDR' => '172.16.0.1', 'HTTP_X_FORWARDED_FOR' => $client]);
show_statuses('an unknown proxy', $behind('198.51.100.1'), $behind('198.51.100.2'));
Request::setTrustedProxies(['172.16.0.1'], Request::HEADER_X_FORWARDED_FOR);
show_statuses('one that Laravel trusts', $behind('198.51.100.1'), $behind('198.51.100.2'), $behind('198.51.100.2'));

echo laravel_send($app, 'GET', '/job')->getContent(), "\n";
show_statuses('a lease is released', $status('GET', '/fails'), $status('GET', '/fails'), $status('GET', '/job'));

Route::get('/export', fn() => response()->stream(fn() => print($status('GET', '/job') . " while it streams\n")))
    ->middleware('ration:1 concurrent,policy=jobs');
$request = Request::create('/export', server: ['REMOTE_ADDR' => '192.0.2.7']);
$app->make(Kernel::class)->terminate($request, $app->make(Kernel::class)->handle($request)->sendContent());
show_statuses('after the stream', $status('GET', '/job'));

$app = laravel_application();
$app->bind(Limiter::class, fn() => Limiter::fromPolicyFile('site.ini'));
$app->make(Kernel::class)->pushMiddleware(RateLimit::class);
Route::any('/login', fn() => 'served');
Route::get('/reset', fn() => 'served')->middleware(RateLimit::class . ':login');
$script = ['SCRIPT_NAME' => '/index.php', 'SCRIPT_FILENAME' => '/srv/index.php'];
show_statuses('by match', $status('POST', '/login'), $status('POST', '/login'), $status('GET', '/login'));
show_statuses('other spellings', $status('POST', '/index.php/login', $script), $status('POST', '/%6cogin/'));
$mounted = ['SCRIPT_NAME' => '/shop/index.php', 'SCRIPT_FILENAME' => '/srv/index.php'];
show_statuses('under a prefix', $status('POST', '/shop/login', $mounted));
show_statuses('by name', $status('GET', '/reset'));
$api = fn(string $key, int $project) =>
    $status('GET', "http://api.example.com/login?project=$project", ['HTTP_X_API_KEY' => $key]);
show_statuses('by host, header and query', $api('a', 1), $api('a', 1), $api('a', 2), $api('b', 1));

file_put_contents('site.ini', "\n[store]\nurl = missing/store\n", FILE_APPEND);
$response = laravel_send($app, 'POST', '/login');
echo $response->getStatusCode(), ' ', $response->getContent(), "\n";
echo preg_match('~ERROR: ration: .*missing/store~', file_get_contents('laravel.log')), "\n";
--EXPECTF--
served "2-h-%x";r=1;t=3600
one rule: 200 429 200
other rules: 200 429
application/json "5-min-1-h-%x-2";r=0;t=%d Too Many Attempts.
an unknown proxy: 200 429
one that Laravel trusts: 200 200 429
429 inside
a lease is released: 500 500 200
429 while it streams
after the stream: 200
by match: 200 429 200
other spellings: 429 429
under a prefix: 429
by name: 429
by host, header and query: 200 429 200 200
503 {"cause":"unavailable","error":"the rate limiter cannot answer; its log says why"}
1
