--TEST--
Laravel's middleware counts users, keeps routes and applications apart, and refuses through the handler
--EXTENSIONS--
ration
--FILE--
<?php
require __DIR__ . '/support.inc';
require __DIR__ . '/laravel.inc';

use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Contracts\Http\Kernel;
use Illuminate\Http\Exceptions\ThrottleRequestsException;
use Illuminate\Support\Facades\Route;
use Ration\Laravel\RateLimit;
use Ration\Limiter;

$app = laravel_application();
$app->make(Kernel::class);
$status = fn(string $uri, string ...$server) => laravel_send($app, 'GET', $uri, $server)->getStatusCode();
$served = fn() => 'served';
Route::aliasMiddleware('ration', RateLimit::class);
Route::middlewareGroup('api', ['ration:1/h']);
Route::get('/items/{id}', $served)->middleware('ration:1/h');
Route::get('/login', $served)->middleware('ration:1/h');
Route::get('/api/a', $served)->middleware('api');
Route::get('/api/b', $served)->middleware('api');
Route::get('/token', $served)->middleware(['ration:1/h', 'auth:token']);

$as = fn(string $user, int $host) => $status('/login', HTTP_X_USER: $user, REMOTE_ADDR: "192.0.2.$host");
show_statuses('users', $as('alice', 1), $as('alice', 2), $as('bob', 2), $as('192.0.2.7', 7));
$with = fn(string $token, int $host) => $status('/token', HTTP_X_TOKEN: $token, REMOTE_ADDR: "192.0.2.$host");
show_statuses('a later guard', $with('alice', 1), $with('alice', 2), $with('bob', 1));
show_statuses('routes', $status('/items/1'), $status('/items/2'), $status('/login'));
show_statuses('a group', $status('/api/a'), $status('/api/b'));
$app['config']['app.name'] = 'Another';
show_statuses('another application', $status('/login'), $status('/login'));

$app->make(ExceptionHandler::class)->renderable(fn(ThrottleRequestsException $refusal, $request) =>
    response("slow down\n", 429, $refusal->getHeaders()));
$busy = (new Limiter())->limit('busy', '1/h');
$busy->take();
Route::get('/busy', fn() => $busy->hold())->middleware('ration:9/h');
foreach (['/login', '/busy'] as $uri) {
    $response = laravel_send($app, 'GET', $uri);
    echo $response->headers->get('RateLimit'), ' ', $response->getContent();
}
var_dump(file_exists('laravel.log'));

echo "options\n";
$clock = new Clock();
$app->instance(Limiter::class, (new Limiter(clock: $clock))->withPolicies([
    'plan' => ['limits' => '2/h', 'tier.pro' => '100/h'],
    'guess' => ['limits' => '1/h', 'refund' => '2xx'],
    'probes' => ['match' => '/probe/*', 'limits' => '1/h', 'count' => '404'],
    'once' => ['match' => '/once', 'limits' => '2/h'],
]));
$app->bind('team', fn($app) => new RateLimit(
    $app,
    key: fn($request) => $request->query('team'),
    tier: fn($request) => $request->query('tier'),
    cost: fn($request) => $request->query('cost') ? 2 : 1,
    skip: fn($request) => $request->has('skip'),
    onRefused: fn($request, $result) => response("wait $result->retryAfter"),
));
Route::get('/plan', $served)->middleware('team:plan');
Route::get('/both', $served)->middleware(['ration:1/h', 'team:1/h']);
$queries = ['team=a&cost=2', 'team=a', 'team=b', 'team=a&skip', 'team=a&tier=pro'];
show_statuses('a policy', ...array_map(fn($query) => $status("/plan?$query"), $queries));
$response = laravel_send($app, 'GET', '/plan?team=a');
echo $response->getContent(), ' ', $response->headers->get('Retry-After'), "\n";
$clock->move('+1 hour');
show_statuses('later', $status('/plan?team=a'));
show_statuses('user 7 in team 7', $status('/both?team=7', HTTP_X_USER: '7'), $status('/both?team=7', HTTP_X_USER: '8'));

$app->make(Kernel::class)->pushMiddleware(RateLimit::class);
Route::get('/guess/{code}', fn(int $code) => response('', $code))->middleware('ration:guess');
Route::get('/probe/here', $served);
Route::get('/once', $served)->middleware('ration');
show_statuses('refund', ...array_map(fn($code) => $status("/guess/$code"), [200, 200, 401, 200]));
show_statuses('count', ...array_map(fn($page) => $status("/probe/$page"), ['here', 'here', 'gone', 'here']));
show_statuses('met twice', $status('/once'), $status('/once'), $status('/once'));
--EXPECTF--
users: 200 429 200 200
a later guard: 200 429 200
routes: 200 429 200
a group: 200 429
another application: 200 429
"1-h-%x";r=0;t=%d slow down
"default";r=0;t=%d slow down
bool(false)
options
a policy: 200 429 200 200 200
wait 3600 3600
later: 200
user 7 in team 7: 200 429
refund: 200 200 401 429
count: 200 200 404 429
met twice: 200 200 429
