-- A window in the hash. This file also shows what every kind of state offers. Each function is
-- given a limit, as steps.lua reads it, with its `state` and its `now`.

local arithmetic = require('arithmetic/window')

-- The wait for `cost`, the time until nothing is used, and two figures that script/kinds.c reads.
local function judge(limit, cost, now)
    local state = limit.state
    local left = math.max(state.expires_at - now, 0)
    return arithmetic.wait(state.expires_at, state.first, 0, now, cost, limit.limit), left,
           state.first, 0
end

-- Charges at the moment `at`, whether or not the cost fits. Returns the moment that counts.
local function charge(limit, cost, at)
    local state = limit.state
    state.expires_at, state.first = arithmetic.charge(state.expires_at, state.first, 0, at, cost,
                                                      limit.limit, limit.period, limit.renews)
    state.first = math.min(state.first, MAX_COUNT)
    return at
end

-- These two are for a live state, and return whether anything was lowered.
local function refund(limit, cost)
    local count = limit.state.first
    limit.state.first = math.max(count - cost, 0)
    return count > 0
end

-- The receipt is good, and has just been spent. A fourth argument is true if its take is undone,
-- and false if it is settled.
local function refund_receipt(limit, receipt, cost)
    local closes_at = limit.state.expires_at
    return (closes_at == receipt.good_until or limit.renews and closes_at > receipt.good_until) and
           limit.kind.refund(limit, cost)
end

return {judge = judge, charge = charge, refund = refund, refund_receipt = refund_receipt}
