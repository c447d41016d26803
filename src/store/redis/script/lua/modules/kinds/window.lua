-- A window in the hash, as in algorithm/window.h. This file also shows what every kind of state
-- offers. Each function is given a limit, as job.lua reads it, with its `state` and its `now`.

local SPLIT, MAX_QUOTA = 2 ^ 31, 1e15

-- A count may be too large for the first of a state's two numbers, and goes on in the second.
local function count_of(state)
    return state.first + state.second * SPLIT
end

local function set_count(state, count)
    count = math.min(count, require('state_hash').is_extended(state.id) and MAX_QUOTA or MAX_COUNT)
    state.first, state.second = count % SPLIT, math.floor(count / SPLIT)
end

-- The wait for `cost`, the time until nothing is used, and two figures that script/record.c reads.
local function judge(limit, cost, now)
    local left, count = math.max(limit.state.expires_at - now, 0), count_of(limit.state)
    return count + cost > limit.limit and left or 0, left, count, 0
end

local function close_after(limit, at)
    return not limit.is_calendar and at + limit.period or
           require('next_start')(limit.call.job.packed, limit.limit_end, at) or
           error(format('time %d', at), 0)
end

-- Charges at the moment `at`, whether or not the cost fits. Returns the moment that counts.
local function charge(limit, cost, at)
    local state = limit.state
    if limit.renews or state.expires_at <= at then
        state.expires_at = close_after(limit, at)
    end
    set_count(state, count_of(state) + cost)
    return at
end

-- These two are for a live state, and return whether anything was lowered.
local function refund(limit, cost)
    local count = count_of(limit.state)
    set_count(limit.state, math.max(count - cost, 0))
    return count > 0
end

-- The receipt is good, and has just been spent. A fourth argument is true if its take is undone,
-- and false if it is settled.
local function refund_receipt(limit, receipt, cost)
    local closes_at = limit.state.expires_at
    return (closes_at == receipt.good_until or limit.renews and closes_at > receipt.good_until) and
           refund(limit, cost)
end

return {judge = judge, charge = charge, refund = refund, refund_receipt = refund_receipt,
        count_of = count_of, set_count = set_count}
