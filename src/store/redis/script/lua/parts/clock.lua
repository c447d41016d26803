-- The server's clock.

local function server_time()
    local time = redis.pcall('TIME')
    if time.err then
        error({err = 'ERR this server forbids TIME in scripts, which we need: ' .. time.err})
    end
    return time[1] * 1000000 + time[2]
end

-- As string.format() for whole numbers under "%d". That is much the fastest, but holds only a C
-- long, so a 32-bit server has to do without.
local format = struct.size('l') >= 8 and string.format or function(text, ...)
    return string.format(string.gsub(text, '%%d', '%%.0f'), ...)
end

-- Makes a key last until `expires_at`, rounded up to the server's milliseconds.
local function expire(key, expires_at)
    local part = math.fmod(expires_at, 1000)
    redis.call('PEXPIREAT', key, format('%d', (expires_at - part) / 1000 + (part > 0 and 1 or 0)))
end

