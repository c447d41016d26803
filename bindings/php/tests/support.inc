<?php
// What the .phpt tests share. Each runs in a scratch directory, with a default store of its own.

$scratch = sys_get_temp_dir() . '/ration-phpt-' . bin2hex(random_bytes(6));
mkdir($scratch);
chdir($scratch);
putenv("RATION_STORE=$scratch/default?keys=1000&log_space=64K");

function at_exit(callable $action): void
{
    $owner = getmypid();
    register_shutdown_function(fn() => getmypid() === $owner && $action());
}

// Registered from a shutdown function, so that it comes after all the others.
at_exit(fn() => at_exit(fn() => exec('rm -r ' . escapeshellarg($scratch))));

final class Clock
{
    public function __construct(public DateTimeImmutable $time = new DateTimeImmutable('2030-01-01Z'))
    {
    }

    public function now(): DateTimeImmutable
    {
        return $this->time;
    }

    public function move(string $by): void
    {
        $this->time = $this->time->modify($by);
    }

    public function sleep(float $seconds): void
    {
        $this->move(sprintf('+%d microseconds', round($seconds * 1e6)));
    }
}

function show(Ration\RateLimitResult $result, string ...$properties): void
{
    echo $result->accepted ? 'accepted' : 'refused';
    foreach ($properties ?: ['used'] as $name) {
        echo " $name=", json_encode($result->$name);
    }
    echo "\n";
}

function show_thrown(callable $action): ?Throwable
{
    try {
        $action();
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
        return $e;
    }
    echo "nothing was thrown\n";
    return null;
}

/** Runs $work on a store file and on Redis. What it prints is shown once if it is the same on both. */
function on_each_store(callable $work): void
{
    foreach (['store?keys=1000', 'redis+unix://' . start_redis() . '?timeout=60s'] as $url) {
        ob_start();
        $work(new Ration\Limiter($url));
        $transcripts[] = ob_get_clean();
    }
    echo implode("but on Redis\n", array_unique($transcripts));
}

/** Runs $work in that many processes at once, and adds up the small numbers that they return. */
function sum_of_processes(int $count, callable $work): int
{
    for ($i = 0; $i < $count; $i++) {
        if (pcntl_fork() === 0) {
            while (ob_get_level() > 0) {
                ob_end_clean();
            }
            exit($work($i));
        }
    }
    for ($sum = 0; pcntl_wait($status) > 0 && pcntl_wifexited($status); $count--) {
        $sum += pcntl_wexitstatus($status);
        if ($count === 1) {
            return $sum;
        }
    }
    throw new RuntimeException('a child was killed');
}

/** Starts a server that ends with the test, even if that crashes, and returns the path of its socket. */
function start_redis(string ...$options): string
{
    static $started = 0;
    $socket = getcwd() . '/redis' . ++$started . '.sock';
    $command = ['redis-server', '--port', '0', '--unixsocket', $socket, '--save', '', ...$options];
    $server = proc_open(['setpriv', '--pdeathsig', 'KILL', ...$command], [1 => ['file', 'redis.log', 'w']], $pipes);
    at_exit(fn() => [proc_terminate($server, SIGKILL), proc_close($server)]);
    while (!@stream_socket_client("unix://$socket")) {
        proc_get_status($server)['running'] or throw new RuntimeException('redis-server ended');
        usleep(5000);
    }
    return $socket;
}

function connect_redis(string $socket, Redis $redis = new Redis()): Redis
{
    $redis->connect($socket);
    return $redis;
}

/** What the extension says that it keeps: "Stores" or "Policy files". */
function kept_open(string $kind): int
{
    ob_start();
    (new ReflectionExtension('ration'))->info();
    preg_match("/^$kind kept open => (\\d+)$/m", ob_get_clean(), $match);
    return (int) $match[1];
}
