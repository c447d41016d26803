-- The token bucket, as in algorithm/bucket.h. A debt is too large for a Lua number, so it is
-- handled as whole microseconds at some rate, and a remainder.

local bucket = {}

-- The quotient and remainder of count * time / rate, where count and rate are below 2^31.
local function divide(count, time, rate)
    local fmod = math.fmod
    local rest, low = fmod(time, rate), count % 65536
    local upper = (count - low) / 65536 * rest
    local carry = fmod(upper, rate)
    local lower = carry * 65536 + low * rest
    local remainder = fmod(lower, rate)
    return count * ((time - rest) / rate) + (upper - carry) / rate * 65536 +
           (lower - remainder) / rate, remainder
end

-- What is used may not fit a Lua number either: the caller works it out from the rate and spare.
function bucket.judge(state, rule, cost, now)
    local left = state.expires_at - now
    if left <= 0 then
        return 0, 0, 0
    end
    local time, rest = divide(rule.capacity - cost, rule.period, state.rate)
    local wait = left - time - math.floor((state.spare + rest) / state.rate)
    return max(wait, 0), left, state.rate, state.spare
end

function bucket.charge(state, rule, cost, at)
    local time, rest = divide(cost, rule.period, rule.limit)
    if state.expires_at > at then
        local owed, owed_rest = state.expires_at - at, 0
        if state.rate ~= rule.limit then
            owed, owed_rest = divide(state.rate, owed, rule.limit)
        end
        time, rest = time + owed, rest + owed_rest - state.spare
    end
    local rounding = math.ceil(rest / rule.limit)
    state.expires_at = at + (time + rounding)
    state.rate, state.spare = rule.limit, rounding * rule.limit - rest
end
