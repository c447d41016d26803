-- The server's clock.

return {
    now = function()
        local time = redis.pcall('TIME')
        if time.err then
            error({err = 'ERR this server forbids TIME in scripts, which we need: ' .. time.err})
        end
        return time[1] * 1000000 + time[2]
    end,

    -- Makes a key last until `expires_at`, rounded up to the server's milliseconds.
    expire = function(key, expires_at)
        local part = math.fmod(expires_at, 1000)
        local ms = (expires_at - part) / 1000 + (part > 0 and 1 or 0)
        redis.call('PEXPIREAT', key, string.format('%.0f', ms))
    end,
}
