-- The start of every script. The build adds the modules that the script names to `modules`, each as
-- a function, and then the script itself.
--
-- Redis runs all of a script on every call, and each function and table that it defines on the way
-- costs time. So a module runs only once it is required. Times are microseconds since 1970.

if not redis.REDIS_VERSION_NUM and type(redis.pcall('PEXPIRETIME', KEYS[1])) == 'table' then
    return redis.error_reply('ERR this server is too old: use Redis 7.0 or later, or Valkey')
end

-- A state, as the field "states" of a hash lists it: its id, its expiry and two numbers.
local STATE, STATE_SIZE = '<c8dI4I4', 24
local BLOCK_ID = 'w\0\0\0\0\0\0@'
local LAST_TIME, MAX_COUNT = 2 ^ 54, 2147483647

local modules

local function require(name)
    local module = modules[name]
    if type(module) == 'function' then
        module = module()
        modules[name] = module
    end
    return module
end

