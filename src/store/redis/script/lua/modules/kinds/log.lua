-- The sliding log, as in algorithm/log.c.

local hits = require('hits')
local min, max = math.min, math.max

local log = {}

function log.judge(limit, cost, now)
    local state, period = limit.state, limit.period
    local first = hits.count_until(state, now - period)
    if first == state.count or state.expires_at <= now then
        return 0, 0, 0, 0
    end
    local first_at, base, through_first = hits.get(state, first)
    local last_at, _, total = hits.get(state, state.count - 1)
    local used = hits.between(base, total)
    -- Under a longer period than the hits were taken with, the log expires before they lapse.
    local empty_at = min(last_at + period, state.expires_at)
    local function when_freed(amount)
        local index = hits.reach(state, first, amount)
        return index < state.count and hits.get(state, index) + period or empty_at
    end
    local fits_at = used + cost > limit.limit and when_freed(used + cost - limit.limit) or now
    local more_at = through_first > base and first_at + period or when_freed(1)
    return max(min(max(fits_at, last_at), empty_at) - now, 0), empty_at - now, used,
           min(more_at, empty_at) - now
end

function log.charge(limit, cost, at)
    local state = limit.state
    if cost == 0 then
        return state.count > 0 and max(at, (hits.get(state, state.count - 1))) or at
    end
    require('ring').drop_first(state, hits.count_until(state, limit.now - limit.period))
    at = hits.add(state, at, cost)
    state.expires_at = at + limit.period
    return at
end

-- Takes up to `cost` off the newest hits that are later than `after` and no later than `latest`.
local function refund_between(limit, after, latest, cost)
    local state = limit.state
    local period = state.expires_at - hits.get(state, state.count - 1)
    local first = hits.count_until(state, max(after, limit.now - period))
    local stop = hits.count_until(state, latest, first)
    if stop == first or not hits.refund(state, first, stop, cost) then
        return false
    end
    state.expires_at = state.count > 0 and hits.get(state, state.count - 1) + period or 0
    return true
end

-- Not the hits after now: they are the bookings of waiters who are still going to pass.
function log.refund(limit, cost)
    return refund_between(limit, -1, limit.now, cost)
end

function log.refund_receipt(limit, receipt, cost)
    return refund_between(limit, receipt.moment - 1, receipt.moment, cost)
end

return log
