-- The sliding log, as in algorithm/log.c.

local hits = require('hits')
local min, max = math.min, math.max

-- When hits from `first` on that cost `amount` have lapsed.
local function when_freed(limit, first, amount)
    local index = hits.reach(limit.state, first, amount)
    return index < limit.state.count and hits.get(limit.state, index) + limit.period or LAST_TIME
end

local function judge(limit, cost, now)
    local state, period = limit.state, limit.period
    local first = hits.count_until(state, now - period, 0)
    if first == state.count or state.expires_at <= now then
        return 0, 0, 0, 0
    end
    local first_at, base, through_first = hits.get(state, first)
    local last_at, _, total = hits.get(state, state.count - 1)
    local used = hits.between(base, total)
    -- Under a longer period than the hits were taken with, the log expires before they lapse.
    local empty_at = min(last_at + period, state.expires_at)
    local excess = used + cost - limit.limit
    local fits_at = excess > 0 and when_freed(limit, first, excess) or now
    local more_at = through_first > base and first_at + period or when_freed(limit, first, 1)
    return max(min(max(fits_at, last_at), empty_at) - now, 0), empty_at - now, used,
           min(more_at, empty_at) - now
end

local function charge(limit, cost, at)
    local state = limit.state
    if cost == 0 then
        return state.count > 0 and max(at, (hits.get(state, state.count - 1))) or at
    end
    require('ring').drop_first(state, hits.count_until(state, limit.now - limit.period, 0))
    at = hits.add(state, at, cost)
    state.expires_at = at + limit.period
    return at
end

-- Not the hits after now: they are the bookings of waiters who are still going to pass.
local function refund(limit, cost)
    return require('hit_refunds')(limit, -1, limit.now, cost)
end

local function refund_receipt(limit, receipt, cost)
    return require('hit_refunds')(limit, receipt.moment - 1, receipt.moment, cost)
end

return {judge = judge, charge = charge, refund = refund, refund_receipt = refund_receipt}
