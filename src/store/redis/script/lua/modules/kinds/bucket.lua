-- The token bucket. Its state's two numbers are its rate and its spare.

local arithmetic = require('bucket_arithmetic')
local LONGEST_DEBT = MAX_COUNT * 1000000
-- A refund rewrites the receipts behind it, so this bounds its work.
local MOST_BEHIND = 4096

-- What is used may not fit a Lua number: the client works it out from the rate and the spare.
local function judge(limit, cost, now)
    local state = limit.state
    return arithmetic.wait(state.expires_at, state.first, state.second, now, cost, limit.capacity,
                           limit.period), math.max(state.expires_at - now, 0), state.first,
           state.second
end

local function charged(limit, cost, at)
    local state = limit.state
    return arithmetic.charge(state.expires_at, state.first, state.second, at, cost, limit.limit,
                             limit.period)
end

-- A booking on a bucket that is full before its moment leaves a gap: another limit, or rounding,
-- has held it back. In place of its moment, its receipt then has the time when the bucket was full,
-- plus a half to say so.
local function moment_of(limit, cost, at)
    local full_at = limit.state.expires_at
    local leaves_gap = at > limit.now and full_at <= at and cost > 0
    return leaves_gap and math.max(full_at, limit.now) + 0.5 or at
end

local function charge(limit, cost, at)
    local moment = moment_of(limit, cost, at)
    local full_at, rate, spare = charged(limit, cost, at)
    local latest = at + LONGEST_DEBT
    if full_at > latest then
        local full_without, _, spare_without = charged(limit, 0, at)
        if full_without > latest or full_without == latest and spare_without == 0 then
            return at
        end
        full_at, spare = latest, 0
    end
    if cost > 0 then
        limit.state.expires_at, limit.state.first, limit.state.second = full_at, rate, spare
    end
    return moment
end

local function repay(state, time, rest)
    local spare = state.second + rest
    state.expires_at = state.expires_at - time - math.floor(spare / state.first)
    state.second = spare % state.first
    return time > 0 or rest > 0
end

local function refund(limit, cost)
    return repay(limit.state, arithmetic.divide(cost, limit.period, limit.state.first))
end

-- While waiters are booked only the last take can be undone: room made further up the queue would
-- be booked a second time at its end.
local function must_defer(limit, receipt)
    local queue = judge(limit, 0, limit.now) > 0
    return queue and limit.state.expires_at > receipt.good_until or
           receipt.list.count - receipt.index > MOST_BEHIND
end

-- Debts are repaid oldest first, and a receipt's own is gone when it stops being good. So it cannot
-- refund what has refilled already. The debts behind it move up, and are repaid that much sooner.
local function refund_one(limit, receipt, cost, undo)
    local state, now = limit.state, limit.now
    local time, rest = arithmetic.divide(cost, limit.period, state.first)
    if time >= receipt.good_until - now then
        time, rest = receipt.good_until - now, 0
    end
    if undo and receipt.moment % 1 > 0 and state.expires_at == receipt.good_until then
        -- The last booking takes its gap along.
        local whole = state.expires_at - math.max(receipt.moment - 0.5, now) -
                      (state.second > 0 and 1 or 0)
        local part = -state.second % state.first
        if whole > time or whole == time and part > rest then
            time, rest = whole, part
        end
    end
    require('receipt_list').hasten_later(receipt, time)
    return repay(state, time, rest)
end

local function refund_receipt(limit, receipt, cost, undo)
    local receipt_list = require('receipt_list')
    if receipt.list.count - receipt.index > MOST_BEHIND then
        return false
    end
    local lowered = refund_one(limit, receipt, cost, undo)
    local last = receipt_list.last_good(limit)
    while last and last.cancelled and limit.state.expires_at > limit.now and
        not must_defer(limit, last) do
        receipt_list.spend(limit, last)
        refund_one(limit, last, last.cost, true)
        last = receipt_list.last_good(limit)
    end
    return lowered
end

return {judge = judge, charge = charge, refund = refund, must_defer = must_defer,
        refund_receipt = refund_receipt}
