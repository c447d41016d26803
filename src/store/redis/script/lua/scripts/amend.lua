-- Give-back, as in local/undo.c. A record is "1" if anything was lowered, and "0" if not; or
-- "bucket" if nothing was, and there is a bucket whose rule the call does not give.

local function refund_window(state, cost)
    local lowered = state.count > 0
    state.count = max(state.count - cost, 0)
    return lowered
end

local function refund_bucket(state, time, rest)
    local spare = state.spare + rest
    state.expires_at = state.expires_at - time - math.floor(spare / state.rate)
    state.spare = spare % state.rate
    return time > 0 or rest > 0
end

-- Takes up to `cost` off the newest hits that are later than `after` and no later than `latest`.
local function refund_log(state, after, latest, cost, now)
    local period = state.expires_at - hit(state, state.count - 1)
    local first, stop = count_until(state, max(after, now - period)), count_until(state, latest)
    if stop <= first then
        return false
    end
    local index, at, total, paid = stop, nil, nil, nil
    while index > first and cost > 0 do
        index = index - 1
        at, total, paid = hit(state, index)
        cost = cost - paid
    end

    local function keep(kept_at, kept_cost)
        ring_put(state, index, pack(HIT, kept_at, total, kept_cost))
        index, total = index + 1, (total + kept_cost) % TOTALS
    end
    if cost < 0 then
        keep(at, -cost)
    end
    for later = stop, state.count - 1 do
        local later_at, _, later_cost = hit(state, later)
        keep(later_at, later_cost)
    end
    state.count = index
    state.expires_at = index > 0 and hit(state, index - 1) + period or 0
    return true
end

local function refund_cost(limit, cost)
    if limit.kind == 'l' then
        return refund_log(limit.state, -1, limit.now, cost, limit.now)
    elseif limit.kind == 'b' then
        return refund_bucket(limit.state, divide(cost, limit.period, limit.state.rate))
    end
    return refund_window(limit.state, cost)
end

local function find_receipt(ledger, call)
    local first = gallop(ledger, 0, function(index)
        return select(2, receipt(ledger, index)) >= call.issued_at
    end)
    for index = first, ledger.count - 1 do
        local good_until, issued_at, nonce = receipt(ledger, index)
        if issued_at ~= call.issued_at then
            break
        elseif nonce == call.nonce and good_until > call.now then
            return index
        end
    end
    return nil
end

-- Spends a receipt, and makes those issued after it expire `sooner`.
local function spend(ledger, spent, sooner, now)
    for index = spent, sooner > 0 and ledger.count - 1 or spent do
        local good_until, issued_at, nonce, moment, cost = receipt(ledger, index)
        good_until = index > spent and max(good_until - sooner, 0) or 0
        ring_put(ledger, index, pack(RECEIPT, good_until, issued_at, nonce, moment, cost))
    end
    while ledger.count > 0 and receipt(ledger, ledger.count - 1) <= now do
        ledger.count = ledger.count - 1
    end
end

local function bucket_receipt_worth(limit, cost, good_until)
    local state = limit.state
    local queue = bucket.judge(state, limit, 0, limit.now) > 0
    if queue and state.expires_at > good_until then
        return 0, 0
    end
    local time, rest = divide(cost, limit.period, state.rate)
    if time >= good_until - limit.now then
        return good_until - limit.now, 0
    end
    return time, rest
end

local function refund_receipt(limit, call)
    local state, ledger = limit.state, find_ledger(limit, call.now)
    local index = find_receipt(ledger, call)
    if not index then
        return false
    end
    call.changed = true
    local good_until, _, _, moment, cost = receipt(ledger, index)
    if limit.kind == 'b' then
        local time, rest = bucket_receipt_worth(limit, cost, good_until)
        spend(ledger, index, time, call.now)
        return refund_bucket(state, time, rest)
    end
    spend(ledger, index, 0, call.now)
    if limit.kind == 'l' then
        return refund_log(state, moment - 1, moment, cost, call.now)
    end
    local honoured = state.expires_at == good_until or limit.renew and state.expires_at > good_until
    return honoured and refund_window(state, cost)
end

return run_calls(function(call)
    open_states(call)
    local lowered, needs_rule = false, false
    for i = 1, #call do
        local limit = call[i]
        local live = limit.state.expires_at > 0
        if limit.state.endless then
            return 'damaged counter'
        elseif live and limit.kind == 'b' and limit.limit == 0 then
            needs_rule = true
        elseif live and call.nonce then
            lowered = refund_receipt(limit, call) or lowered
        elseif live then
            lowered = refund_cost(limit, call.cost) or lowered
        end
    end
    if lowered or call.changed then
        save_states(call)
    end
    return lowered and '1' or needs_rule and 'bucket' or '0'
end)
