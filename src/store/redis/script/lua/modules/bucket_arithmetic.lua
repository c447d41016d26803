-- The token bucket, as in algorithm/bucket.h: when it is full, its rate and its spare. A debt is
-- too large for a Lua number, so it is handled as whole microseconds at some rate, and a remainder.

-- The quotient and remainder of count * time / rate, where count and rate are below 2^31.
local function divide(count, time, rate)
    local fmod = math.fmod
    local product = count * time
    if product < 2 ^ 52 then
        local remainder = product % rate
        return (product - remainder) / rate, remainder
    end
    local rest, low = fmod(time, rate), count % 65536
    local upper = (count - low) / 65536 * rest
    local carry = fmod(upper, rate)
    local lower = carry * 65536 + low * rest
    local remainder = fmod(lower, rate)
    return count * ((time - rest) / rate) + (upper - carry) / rate * 65536 +
           (lower - remainder) / rate, remainder
end

return {
    divide = divide,

    wait = function(full_at, rate, spare, now, cost, capacity, period)
        if full_at <= now then
            return 0
        end
        local time, rest = divide(capacity - cost, period, rate)
        local wait = full_at - now - time - (spare + rest >= rate and 1 or 0)
        return wait > 0 and wait or 0
    end,

    charge = function(full_at, rate, spare, at, cost, limit, period)
        local time, rest = divide(cost, period, limit)
        if full_at > at then
            local owed, owed_rest = full_at - at, 0
            if rate ~= limit then
                owed, owed_rest = divide(rate, owed, limit)
            end
            time, rest = time + owed, rest + owed_rest - spare
        end
        spare = -rest % limit
        return at + (time + (rest + spare) / limit), limit, spare
    end,
}
