-- A key's block, and the count of its offences: two states of its hash. A call's `penalty` is
-- empty, or its memory and then its steps.

local state_hash = require('state_hash')

-- Returns the time that is left.
local function impose(call, duration)
    local block = state_hash.find(call.hash, BLOCK_ID, call.now)
    block.expires_at, call.hash.is_changed = math.max(block.expires_at, call.now + duration), true
    if call.penalty ~= '' then
        local offences = state_hash.find(call.hash, OFFENCES_ID, call.now)
        offences.expires_at = block.expires_at + struct.unpack('<d', call.penalty)
    end
    return block.expires_at - call.now
end

local function penalize(call)
    local offences, penalty = state_hash.find(call.hash, OFFENCES_ID, call.now), call.penalty
    local step = struct.unpack('<d', penalty, math.min(9 + 8 * offences.first, #penalty - 7))
    local left = impose(call, step)
    offences.first = math.min(offences.first + 1, MAX_COUNT)
    return left
end

return {impose = impose, penalize = penalize}
