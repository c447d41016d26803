-- What can be done about a take afterwards. The job has one call.
--
-- The record is "1" if the amendment is done, and "0" if not; or "bucket" if nothing was lowered,
-- and there is a bucket whose rule the call does not give.

local jobs = require('job')

local function find_receipt(limit)
    local receipt = require('receipt_list').find(limit)
    if receipt then
        jobs.note_change(limit)
    end
    return receipt
end

-- Spends the receipt, and refunds `cost` of what it paid if it is still good.
local function refund_receipt(limit, receipt, cost, undo)
    local receipt_list = require('receipt_list')
    receipt_list.spend(limit, receipt)
    local lowered = cost > 0 and receipt.good_until > limit.call.now and
                    limit.state.expires_at > 0 and
                    limit.kind.refund_receipt(limit, receipt, cost, undo)
    receipt_list.tidy(limit, receipt)
    return lowered
end

local function give_back_receipt(limit)
    local receipt, must_defer = find_receipt(limit), limit.kind.must_defer
    if receipt and must_defer and receipt.cost > 0 and receipt.good_until > limit.now and
        must_defer(limit, receipt) then
        require('receipt_list').cancel(receipt)
        return false
    end
    return receipt and refund_receipt(limit, receipt, receipt.cost, true)
end

-- Lowers each window and log that has no unit and no calendar.
local function give_back_without_rule(limit)
    local KINDS = {f = 'kinds/window', w = 'kinds/window', l = 'kinds/log'}
    local state_hash, lowered = require('state_hash'), false
    for _, state in ipairs(limit.hash) do
        if state.expires_at > limit.now and not state_hash.is_extended(state.id) then
            local kind = KINDS[state.tag] and require(KINDS[state.tag])
            lowered = kind and kind.refund({state = state, now = limit.now}, limit.cost) or lowered
            limit.call.needs_rule = limit.call.needs_rule or state.tag == 'b'
        end
    end
    return lowered
end

local function give_back(limit)
    local kind = limit.kind
    if limit.limit == 0 and not limit.counter_key then
        return give_back_without_rule(limit)
    elseif limit.call.nonce then
        return (kind.release or give_back_receipt)(limit)
    end
    return limit.state.expires_at > 0 and limit.cost > 0 and kind.refund and
           kind.refund(limit, limit.cost)
end

local function settle(limit)
    local receipt = find_receipt(limit)
    if receipt then
        refund_receipt(limit, receipt, receipt.cost - limit.cost, false)
        if limit.cost > receipt.cost then
            jobs.charge(limit, limit.cost - receipt.cost, limit.now)
        end
    end
    return receipt
end

local function finish(limit)
    local receipt = find_receipt(limit)
    return receipt and refund_receipt(limit, receipt, 0, false)
end

local AMENDMENTS = {g = give_back, s = settle, f = finish}
local OF_LEASES = {r = 'release', f = 'release', e = 'extend'} -- functions of kinds/lease.lua

return function(job)
    jobs.open(job)
    local call, done, leases = job[1], 0, 0
    for _, limit in ipairs(call) do
        local amend = limit.kind[OF_LEASES[job.verb]] or AMENDMENTS[job.verb]
        if limit.state.endless then
            return 'damaged counter'
        elseif amend(limit) then
            done = done + 1
            jobs.note_change(limit)
        end
        leases = leases + (limit.kind.release and 1 or 0)
    end
    jobs.save(job)
    return done >= ((job.verb == 'e' or job.verb == 'f') and leases or 1) and '1' or
           call.needs_rule and 'bucket' or '0'
end
