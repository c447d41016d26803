<?php
// A connection that answers as the test says. It needs neither phpredis nor a server.

if (!extension_loaded('redis')) {
    class Redis
    {
    }
    class RedisException extends Exception
    {
    }
}

final class ScriptedRedis extends Redis
{
    public Closure $answer;

    public function evalSha($hash, $arguments = [], $keyCount = 0): mixed
    {
        return ($this->answer)();
    }

    public function eval($script, $arguments = [], $keyCount = 0): mixed
    {
        return $arguments[0];
    }

    public function getMode(): int
    {
        return 0;
    }

    public function getLastError(): ?string
    {
        return null;
    }

    public function clearLastError(): bool
    {
        return true;
    }
}
