<?php

use Illuminate\Auth\GenericUser;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Foundation\Application;

require_once 'Illuminate/autoload.php';

/** An application as small as Laravel allows. It logs to laravel.log. */
function laravel_application(): Application
{
    $app = new Application(getcwd());
    Illuminate\Support\Facades\Facade::clearResolvedInstances();
    Illuminate\Support\Facades\Facade::setFacadeApplication($app);
    $app->instance('config', new Illuminate\Config\Repository(['logging' => [
        'default' => 'file',
        'channels' => ['file' => ['driver' => 'single', 'name' => 'test', 'path' => 'laravel.log']],
    ]]));
    $app->instance('env', 'testing');
    $app->singleton(ExceptionHandler::class, Illuminate\Foundation\Exceptions\Handler::class);
    $app->register(Illuminate\Filesystem\FilesystemServiceProvider::class);
    $app->register(Illuminate\View\ViewServiceProvider::class);
    $app['config']['view'] = ['paths' => [], 'compiled' => getcwd()];
    $app->register(Illuminate\Auth\AuthServiceProvider::class);
    $app['config']['auth'] = [
        'defaults' => ['guard' => 'user'],
        'guards' => ['user' => ['driver' => 'X-User'], 'token' => ['driver' => 'X-Token']],
    ];
    foreach (['X-User', 'X-Token'] as $header) {
        $app['auth']->viaRequest($header, fn($request) =>
            $request->hasHeader($header) ? new GenericUser(['id' => $request->header($header), 'quota' => 3]) : null);
    }
    $app['router']->aliasMiddleware('auth', Illuminate\Auth\Middleware\Authenticate::class);
    $app->bootstrapWith([]);
    $app->singleton(Illuminate\Contracts\Http\Kernel::class, Illuminate\Foundation\Http\Kernel::class);
    return $app;
}

function laravel_send(Application $app, string $method, string $uri, array $server = []): object
{
    $server += ['REMOTE_ADDR' => '192.0.2.7', 'HTTP_ACCEPT' => 'application/json'];
    $request = Illuminate\Http\Request::create($uri, $method, server: $server);
    $app['auth']->forgetGuards()->shouldUse('user');
    return $app->make(Illuminate\Contracts\Http\Kernel::class)->handle($request);
}
