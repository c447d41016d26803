-- Takes and peeks, as in local/take.c: judge every limit, and only then charge.
--
-- A record has four numbers for each limit: the wait, the time to reset, and what is used and 0, or
-- a bucket's rate and spare. If a receipt was issued, its time follows.

local ALGORITHMS = {c = window, w = window, b = bucket, l = log}
local VERDICT = '%.0f %.0f %.0f %d '

local function add_receipt(call, limit, at)
    local ledger = find_ledger(limit, call.now)
    while ledger.count > 0 and receipt(ledger, 0) <= call.now do
        ledger.head, ledger.count = ledger.head + 1, ledger.count - 1
    end
    local good_until = limit.state.expires_at
    ring_put(ledger, ledger.count, pack(RECEIPT, good_until, call.now, call.nonce, at, call.cost))
    ledger.expires_at = max(ledger.expires_at, good_until)
end

local function charge(call, wait)
    local record = ''
    for i = 1, #call do
        local limit = call[i]
        local algorithm, state, at = ALGORITHMS[limit.kind], limit.state, limit.now + wait
        local expired_at = state.expires_at
        algorithm.charge(state, limit, call.cost, at, limit.now)
        -- The state could now lapse and start again while its old receipts still look good.
        if state.expires_at < expired_at then
            if not limit.side then
                return 'side'
            end
            forget(find_ledger(limit, call.now))
        end
        if call.nonce then
            add_receipt(call, limit, at)
        end
        local _, reset_in, used, spare = algorithm.judge(state, limit, 0, at)
        record = record .. format(VERDICT, limit.verdict[1], reset_in, used, spare or 0)
    end
    save_states(call)
    return call.nonce and record .. format('%.0f', call.now) or record
end

return run_calls(function(call)
    open_states(call)
    local wait = 0
    for i = 1, #call do
        local limit = call[i]
        limit.verdict = {ALGORITHMS[limit.kind].judge(limit.state, limit, call.cost, limit.now)}
        if limit.state.endless and limit.verdict[1] > 0 then
            return 'damaged counter'
        end
        wait = max(wait, limit.verdict[1])
    end
    if wait <= call.horizon and not call.peek then
        return charge(call, wait)
    end
    local record = ''
    for i = 1, #call do
        local verdict = call[i].verdict
        record = record .. format(VERDICT, verdict[1], verdict[2], verdict[3], verdict[4] or 0)
    end
    return record
end)
