-- A window that is a plain key's only rule: a count in a key of its own, expiring at the close.

local window = require('kinds/window')

local counter = {judge = window.judge, charge = window.charge, refund = window.refund,
                 refund_receipt = window.refund_receipt}

-- It keeps to the clock that expires it, which counts whole milliseconds. One without an expiry
-- reads as if it had just opened.
function counter.open(limit, server_now)
    local count = read_count(limit.counter_key)
    if count == nil then
        error('damaged counter', 0)
    end
    limit.now = server_now - math.fmod(server_now, 1000)
    local closes_at = count and redis.call('PEXPIRETIME', limit.counter_key) * 1000 or 0
    if closes_at < 0 then
        return {first = count + 0, expires_at = limit.now + limit.period, endless = true}
    elseif closes_at <= limit.now then
        return {first = 0, expires_at = 0}
    end
    return {first = count + 0, expires_at = closes_at, saved_expiry = closes_at}
end

function counter.save(limit)
    local key, state = limit.counter_key, limit.state
    if state.expires_at == state.saved_expiry then
        redis.call('SET', key, format('%d', state.first), 'KEEPTTL')
    elseif state.expires_at > 0 then
        redis.call('SET', key, format('%d', state.first), 'PXAT',
                   format('%d', state.expires_at / 1000))
    end
end

return counter
