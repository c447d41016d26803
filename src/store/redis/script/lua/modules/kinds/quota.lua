-- A window with a unit or a calendar. Its count is too large for one of a state's two numbers, so
-- it is split over both. The first has a high bit set, to keep it the larger as its tag demands.

local arithmetic = require('arithmetic/window')
local SPLIT, MAX_QUOTA = 2 ^ 30, 1e15

local quota = {wide_receipts = true, refund_receipt = require('kinds/window').refund_receipt}

local function count_of(state)
    require('state_hash').check(state.first == 0 or state.first >= SPLIT)
    return state.first > 0 and (state.first - SPLIT) * SPLIT + state.second or 0
end

local function set_count(state, count)
    state.first, state.second = SPLIT + math.floor(count / SPLIT), count % SPLIT
end

function quota.judge(limit, cost, now)
    local closes_at, count = limit.state.expires_at, count_of(limit.state)
    return arithmetic.wait(closes_at, count, 0, now, cost, limit.limit),
           math.max(closes_at - now, 0), count, 0
end

function quota.charge(limit, cost, at)
    local state, period = limit.state, limit.period
    if limit.utc_offset and state.expires_at <= at then
        period = require('arithmetic/calendar').next_start(limit, at) - at
    end
    local closes_at, count = arithmetic.charge(state.expires_at, count_of(state), 0, at, cost,
                                               limit.limit, period, limit.renews)
    state.expires_at = closes_at
    set_count(state, math.min(count, MAX_QUOTA))
    return at
end

function quota.refund(limit, cost)
    local count = count_of(limit.state)
    set_count(limit.state, math.max(count - cost, 0))
    return count > 0
end

return quota
