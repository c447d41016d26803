-- Takes and peeks of any sort, as in local/take.c: judge every limit, and only then charge.
--
-- For each call a record has the time left of its block, 1 if the call began that block and
-- otherwise 0, and each limit's four figures. If receipts were issued, their time follows.

local steps = require('steps')

local function judge(call)
    call.blocked = call.hash and not call.force and require('block').left(call.hash, call.now) or 0
    for i = 1, #call do
        local limit = call[i]
        local verdict = {limit.kind.judge(limit, call.force and 0 or limit.cost, limit.now)}
        verdict[1] = call.force and 0 or verdict[1]
        if limit.state.endless and verdict[1] > 0 then
            error('damaged counter', 0)
        end
        limit.verdict, call.wait = verdict, math.max(call.wait, verdict[1])
    end
    return call.blocked == 0 and call.wait <= call.horizon and not call.peek
end

-- Returns whether all of the call's keys were live before.
local function charge(call)
    local live = true
    call.issued_at = call.now
    for i = 1, #call do
        local limit = call[i]
        live = live and (limit.state.expires_at > 0 or limit.hash and limit.hash.exists)
        local at, verdict = limit.now + call.wait, limit.verdict
        local moment = steps.charge(limit, limit.cost, at)
        if call.nonce and not limit.kind.release then
            require('receipt_list').add(limit, moment)
        end
        verdict[2], verdict[3], verdict[4] = select(2, limit.kind.judge(limit, 0, at))
    end
    return live
end

-- As wait_is_hopeless() in store/store.h: a lease may be released at any time.
local function is_offence(call)
    for i = 1, #call do
        local limit = call[i]
        if limit.verdict[1] > call.patience and (call.patience == 0 or not limit.kind.release) then
            return call.penalty ~= '' and call.blocked == 0
        end
    end
    return false
end

local function penalize(step, call)
    call.blocked = require('block').penalize(call.hash, call.penalty, call.now)
    call.penalized = true
    steps.pass_maxmemory(step)
    require('state_hash').save(call.hash, call.now)
end

local function describe(call)
    local record = call.blocked == 0 and '0 0 ' or
                   format('%d %d ', call.blocked, call.penalized and 1 or 0)
    for i = 1, #call do
        local limit = call[i]
        record = record .. format('%d %d %d %d ', unpack(limit.verdict))
    end
    return record
end

return steps.run(function(step)
    local accepted, live, receipts, record = true, true, false, ''
    for i = 1, #step do
        local call = step[i]
        accepted = judge(call) and accepted
    end
    for i = 1, #step do
        local call = step[i]
        if accepted then
            live, receipts = charge(call) and live, receipts or call.nonce
        elseif is_offence(call) then
            penalize(step, call)
        end
        record = record .. describe(call)
    end
    if accepted then
        if live then
            steps.pass_maxmemory(step)
        end
        steps.save(step)
    end
    return receipts and record .. format('%d', step.now) or record
end)
