-- A key's block, and the count of its offences: two states of its hash.

local state_hash = require('state_hash')
local OFFENCES_ID = state_hash.OFFENCES_ID

local function left(hash, now)
    for i = 1, #hash do
        if hash[i].id == BLOCK_ID then
            return math.max(hash[i].expires_at - now, 0)
        end
    end
    return 0
end

-- `penalty` is empty, or its memory and then its steps. Returns the time that is left.
local function impose(hash, duration, penalty, now)
    local state = state_hash.find(hash, BLOCK_ID, now)
    state.expires_at, hash.is_changed = math.max(state.expires_at, now + duration), true
    if penalty ~= '' then
        local offences = state_hash.find(hash, OFFENCES_ID, now)
        offences.expires_at = state.expires_at + struct.unpack('<d', penalty)
    end
    return state.expires_at - now
end

local function penalize(hash, penalty, now)
    local offences = state_hash.find(hash, OFFENCES_ID, now)
    local step = struct.unpack('<d', penalty, math.min(9 + 8 * offences.first, #penalty - 7))
    local blocked = impose(hash, step, penalty, now)
    offences.first = math.min(offences.first + 1, MAX_COUNT)
    return blocked
end

local function lift(hash, now)
    hash.is_changed = true
    state_hash.forget(state_hash.find(hash, BLOCK_ID, now))
    state_hash.forget(state_hash.find(hash, OFFENCES_ID, now))
end

return {left = left, impose = impose, penalize = penalize, lift = lift}
