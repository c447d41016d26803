-- The start of every script. The build joins it, the other parts and the modules that the script
-- needs, and the script itself. Times are microseconds since 1970.

if not redis.REDIS_VERSION_NUM and type(redis.pcall('PEXPIRETIME', KEYS[1] or '')) == 'table' then
    return redis.error_reply('ERR this server is too old: use Redis 7.0 or later, or Valkey')
end

-- A state, as the field "states" of a hash lists it: its id, its expiry and two numbers.
local STATE, STATE_SIZE = '<c8dI4I4', 24
local BLOCK_ID = 'x\0\0\0\0\0\0\0'
local LAST_TIME, MAX_COUNT = 2 ^ 54, 2147483647

