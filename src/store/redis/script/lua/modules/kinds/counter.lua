-- A window with the word `counter`: a count under the key's bare name, expiring at the close.

local window = require('kinds/window')

local counter = {judge = window.judge, charge = window.charge, refund = window.refund,
                 refund_receipt = window.refund_receipt}

-- It keeps to the clock that expires it, which counts whole milliseconds. One without an expiry
-- reads as if it had just opened.
function counter.open(limit, server_now)
    local count = require('count')(limit.counter_key)
    if count == nil then
        error('damaged counter', 0)
    end
    limit.now = server_now - math.fmod(server_now, 1000)
    local state = {id = limit.id, first = 0, second = 0, expires_at = 0}
    local closes_at = count and redis.call('PEXPIRETIME', limit.counter_key) * 1000 or 0
    if closes_at < 0 then
        state.first, state.expires_at, state.endless = count, limit.now + limit.period, true
    elseif closes_at > limit.now then
        state.first, state.expires_at, state.saved_expiry = count, closes_at, closes_at
    end
    return state
end

function counter.save(limit)
    local key, state, hash = limit.counter_key, limit.state, limit.hash
    if state.expires_at == state.saved_expiry then
        redis.call('SET', key, format('%d', state.first), 'KEEPTTL')
    elseif state.expires_at > 0 then
        redis.call('SET', key, format('%d', state.first), 'PXAT',
                   format('%d', state.expires_at / 1000))
    end
    -- Where the key has a hash anyway, its other windows learn that this count is not theirs.
    if hash and #hash > 0 and state.expires_at > 0 then
        require('state_hash').bare_mark(hash, limit.call.now).expires_at = state.expires_at
    end
end

return counter
