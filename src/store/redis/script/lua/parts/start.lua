-- The start of every script. The build joins it, the other parts and the modules that the script
-- needs, and the script itself. Times are microseconds since 1970.

if not redis.REDIS_VERSION_NUM and type(redis.pcall('PEXPIRETIME', KEYS[1] or '')) == 'table' then
    return redis.error_reply('ERR this server is too old: use Redis 7.0 or later, or Valkey')
end

