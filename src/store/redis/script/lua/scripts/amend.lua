-- What can be done about a take afterwards, as in local/give_back.c. The step has one call.
--
-- The record is "1" if the amendment is done, and "0" if not; or "bucket" if nothing was lowered,
-- and there is a bucket whose rule the call does not give.

local steps = require('steps')

local changed, needs_rule = false, false

local function is_live(limit)
    return limit.state.expires_at > 0
end

-- Spends the receipt, and refunds `cost` of what it paid if it is still good.
local function refund_receipt(limit, receipt, cost, undo)
    require('receipt_list').spend(limit, receipt)
    return cost > 0 and receipt.good_until > limit.call.now and is_live(limit) and
           limit.kind.refund_receipt(limit, receipt, cost, undo)
end

local function find_receipt(limit)
    local receipt = require('receipt_list').find(limit)
    changed = changed or receipt ~= nil
    return receipt
end

local function give_back_receipt(limit)
    local receipt, must_defer = find_receipt(limit), limit.kind.must_defer
    if receipt and must_defer and receipt.cost > 0 and receipt.good_until > limit.now and
        must_defer(limit, receipt) then
        require('receipt_list').cancel(limit, receipt)
        return false
    end
    return receipt and refund_receipt(limit, receipt, receipt.cost, true)
end

local function give_back_cost(limit)
    if not is_live(limit) or not limit.kind.refund or limit.cost == 0 then
        return false
    elseif limit.limit == 0 and limit.state.tag == 'b' then
        needs_rule = true
        return false
    end
    return limit.kind.refund(limit, limit.cost)
end

local function give_back(limit)
    return (limit.call.nonce and (limit.kind.release or give_back_receipt) or give_back_cost)(limit)
end

local function release(limit)
    return limit.kind.release(limit)
end

local function extend(limit)
    return limit.kind.extend(limit)
end

local function settle(limit)
    local receipt = find_receipt(limit)
    if receipt then
        refund_receipt(limit, receipt, receipt.cost - limit.cost, false)
        if limit.cost > receipt.cost then
            steps.charge(limit, limit.cost - receipt.cost, limit.now)
        end
    end
    return receipt
end

-- In the order of enum amendment in store/store.h.
local AMENDMENTS = {[0] = give_back, release, extend, settle}

return steps.run(function(step)
    local amend, call, done = AMENDMENTS[step.operation], step[1], 0
    for _, limit in ipairs(call) do
        if limit.state.endless then
            return 'damaged counter'
        end
        done = done + (amend(limit) and 1 or 0)
    end
    if changed or done > 0 then
        steps.pass_maxmemory(step)
        steps.save(step)
    end
    return done >= (amend == extend and #call or 1) and '1' or needs_rule and 'bucket' or '0'
end)
