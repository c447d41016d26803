-- Takes and peeks of any sort: judge every limit, and only then charge.
--
-- For each call the record has the time left of its block; a number whose lowest bit says that the
-- call began that block, and whose others say which limits had no room; and each limit's four
-- figures. If receipts were issued, their time follows.

local jobs, block_left = require('job'), require('state_hash').block_left

-- Returns whether the call can pass. A forced one always can.
local function judge(call)
    local blocked = block_left(call.hash, call.now)
    for _, limit in ipairs(call) do
        local verdict = {limit.kind.judge(limit, call.force and 0 or limit.cost, limit.now)}
        verdict[1] = call.force and 0 or verdict[1]
        if limit.state.endless and verdict[1] > 0 then
            error('damaged counter', 0)
        end
        limit.verdict, call.wait = verdict, math.max(call.wait, verdict[1])
        blocked = math.max(blocked, block_left(limit.hash, call.now))
    end
    call.blocked, call.marks = call.force and 0 or blocked, 0
    return call.blocked == 0 and call.wait <= call.horizon
end

-- A server that is out of memory still counts the keys that it holds, so that a flood of new ones
-- cannot turn their limits off.
local function has_room(call)
    for i, limit in ipairs(call) do
        if not (call.peek or call.is_shared or limit.state.expires_at > 0 or
                limit.hash and limit.hash.exists) then
            call.marks = call.marks + 2 ^ i
        end
    end
    return call.marks == 0
end

local function charge(call)
    call.issued_at = call.now
    for _, limit in ipairs(call) do
        local at, verdict = limit.now + call.wait, limit.verdict
        local moment = jobs.charge(limit, limit.cost, at)
        if call.nonce and not limit.kind.release then
            require('receipt_list').add(limit, moment)
        end
        verdict[2], verdict[3], verdict[4] = select(2, limit.kind.judge(limit, 0, at))
    end
end

-- As wait_is_hopeless() in store/store.h: a lease may be released at any time.
local function is_offence(call)
    for _, limit in ipairs(call) do
        if limit.verdict[1] > call.patience and (call.patience == 0 or not limit.kind.release) then
            return call.penalty ~= '' and call.blocked == 0
        end
    end
    return false
end

return function(job)
    jobs.open(job)
    local accepted, fits, receipts, record = true, true, false, ''
    for _, call in ipairs(job) do
        accepted = judge(call) and accepted
    end
    for i = 1, accepted and job.is_full and #job or 0 do
        fits = has_room(job[i]) and fits
    end
    for _, call in ipairs(job) do
        if accepted and fits and not call.peek then
            charge(call)
            receipts = receipts or call.nonce
        elseif is_offence(call) then
            call.blocked, call.marks = require('block').penalize(call), 1
        end
        record = record .. format('%d %d ', call.blocked, call.marks)
        for _, limit in ipairs(call) do
            record = record .. format('%d %d %d %d ', unpack(limit.verdict))
        end
    end
    jobs.save(job)
    return receipts and record .. format('%d', job.now) or record
end
