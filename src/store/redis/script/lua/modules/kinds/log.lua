-- The sliding log, as in algorithm/log.c.

local log = {}

local HIT, HIT_SIZE = '<ddI4', 20 -- its time, the total of the hits before it, and its cost
local TOTALS = 2 ^ 52             -- where totals wrap

local function hit(state, index)
    local at, before, cost = unpack_from(HIT, ring_get(state, index, HIT_SIZE))
    check(at >= 0 and at < state.expires_at and before >= 0 and before < TOTALS and cost > 0)
    return at, before, cost
end

local function count_until(state, time)
    return gallop(state, 0, function(index)
        return hit(state, index) > time
    end)
end

function log.judge(state, rule, cost, now)
    local first = count_until(state, now - rule.period)
    if first == state.count then
        return 0, 0, 0
    end
    local _, base = hit(state, first)
    local last_at, before_last, last_cost = hit(state, state.count - 1)
    local used = (before_last + last_cost - base) % TOTALS
    local empty_at = min(last_at + rule.period, state.expires_at)

    local fits_at = last_at
    if used + cost > rule.limit then
        local lapsing = gallop(state, first, function(index)
            local _, before, own = hit(state, index)
            return (before + own - base) % TOTALS >= used + cost - rule.limit
        end)
        fits_at = lapsing < state.count and max(last_at, hit(state, lapsing) + rule.period) or
                  empty_at
    end
    return max(min(fits_at, empty_at) - now, 0), empty_at - now, used
end

function log.charge(state, rule, cost, at, now)
    local lapsed = count_until(state, now - rule.period)
    state.head, state.count = state.head + lapsed, state.count - lapsed
    local index, total = state.count, 0
    if index > 0 then
        local last_at, before, last_cost = hit(state, index - 1)
        if last_at == at then
            index, total, cost = index - 1, before, last_cost + cost
        else
            total = (before + last_cost) % TOTALS
        end
    end
    ring_put(state, index, pack(HIT, at, total, cost))
    state.expires_at = at + rule.period
end
