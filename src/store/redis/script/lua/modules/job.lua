-- Reads one job as script/request.c writes it, and does it in one atomic step: a JOB, then for each
-- of its calls a CALL, and after that a LIMIT for each of the call's limits.
--
-- Each verb has a record of its own. With any of these instead, the job has changed nothing:
--   damaged hash, damaged counter
--   ask      the client has to look under a former name, and send the job again
--   time N   the same, with a calendar's starts around the time N
--   again    the same, since it has to follow such a job

local state_hash = require('state_hash')
local unpack = struct.unpack

local JOB = '<xc1B' -- the verb, and whether the server was just found to be out of memory
-- Its count of limits, its manner, its hash, where its limits start, force, shared, horizon,
-- patience, its receipt's time and nonce, and its penalty. Keys are places in KEYS, or 0.
local CALL = '<BBHHBBdddc8Bc0'
local PEEKS, HAS_MOVED, ASKS = 1, 4, 8 -- bits of the manner
-- Its state's id, kind, cost, limit, capacity, period, bare name, where it ends, hash, whether it
-- has a unit, and its former id with the most time that such a state may have left. Figures for
-- next_start.lua or former.lua may follow.
local LIMIT = '<c8BddddHHHBBc0'
local KINDS = {'kinds/window', 'kinds/window', 'kinds/window', 'kinds/bucket', 'kinds/log',
               'kinds/lease', 'kinds/counter', 'kinds/counter'}
local RENEW, CALENDAR, COUNTER, RENEWED_COUNTER = 2, 3, 7, 8
local VERBS = {t = 'verbs/take', b = 'verbs/block', u = 'verbs/block', c = 'verbs/clear',
               i = 'verbs/clear'}
local SETTLE_TIME = 3600 * 1000000

local function read_limit(job, call, at)
    local id, kind, cost, limit, capacity, period, bare, limit_end, hash, has_unit, former =
        unpack(LIMIT, job.packed, at)
    call[#call + 1] = {call = call, kind = require(KINDS[kind]), id = id, key = KEYS[hash],
                       bare = bare, counter_key = kind >= COUNTER and KEYS[bare],
                       renews = kind == RENEW or kind == RENEWED_COUNTER,
                       is_calendar = kind == CALENDAR, cost = cost, limit = limit,
                       capacity = capacity, period = period, settle_time = has_unit * SETTLE_TIME,
                       former = former, limit_end = limit_end,
                       hash = false, now = 0, state = false} -- open() sets these
    job.keys[#job.keys + 1] = KEYS[hash] or KEYS[bare]
    return limit_end
end

local function read_call(job, at)
    local count, manner, hash, next_at, force, shared, horizon, patience, issued_at, nonce,
          penalty = unpack(CALL, job.packed, at)
    local call = {job = job, peek = manner % 2 == PEEKS, asks = manner >= ASKS, key = KEYS[hash],
                  has_moved = manner % ASKS >= HAS_MOVED,
                  force = force > 0, is_shared = shared > 0, horizon = horizon, patience = patience,
                  issued_at = issued_at, nonce = nonce ~= NO_NONCE and nonce, penalty = penalty,
                  blocked = 0, wait = 0}
    for _ = 1, count do
        next_at = read_limit(job, call, next_at)
    end
    job[#job + 1], job.keys[#job.keys + 1] = call, call.key
    return next_at
end

local function read(packed, server_now)
    local verb, is_full, at = unpack(JOB, packed)
    local job = {packed = packed, verb = verb, is_full = is_full > 0, now = server_now,
                 server_now = server_now, hashes = {}, keys = {}}
    while at < #packed do
        at = read_call(job, at)
    end
    return job
end

local function open_hash(job, key)
    if key and not job.hashes[key] then
        job.hashes[key] = state_hash.open(key)
        -- If the server's clock has stepped back, time stands still at the last write.
        job.now = math.max(job.now, job.hashes[key].written_at)
    end
    return key and job.hashes[key]
end

local function may_have_former(limit)
    local by_id, former_id = limit.hash.by_id, string.sub(limit.former, 1, 8)
    return limit.hash.is_old or limit.bare > 0 and limit.state.expires_at == 0 or
           former_id ~= '' and (by_id[former_id] or by_id[state_hash.list_id(former_id)])
end

-- Gives each call and each limit its `hash` and its `now`, and each limit its `state`.
local function open(job)
    for _, call in ipairs(job) do
        call.hash = open_hash(job, call.key)
        local moving = call.hash and call.hash.by_id[MOVING_ID]
        if call.asks and (moving or not call.hash.has_limits) then
            error('ask', 0)
        elseif call.has_moved and moving then
            state_hash.forget(moving)
            call.hash.is_changed = true
        end
        for _, limit in ipairs(call) do
            limit.hash = open_hash(job, limit.key)
        end
    end
    for _, call in ipairs(job) do
        call.now = job.now
        for _, limit in ipairs(call) do
            limit.now = job.now
            if limit.counter_key then
                limit.state = limit.kind.open(limit, job.server_now)
            else
                limit.state = state_hash.find(limit.hash, limit.id, job.now)
                if may_have_former(limit) then
                    require('former').adopt(limit)
                end
            end
        end
    end
end

local function note_change(limit)
    limit.state.is_changed = true
    if limit.hash then
        limit.hash.is_changed = true
    end
end

-- Charges a limit whether or not the cost fits, and returns the moment that counts.
local function charge(limit, cost, at)
    local expired_at = limit.state.expires_at
    local moment = limit.kind.charge(limit, cost, at)
    -- The state could now lapse and start again while its old receipts still look good.
    if limit.state.expires_at < expired_at and limit.hash then
        state_hash.forget(require('receipt_list').list_of(limit))
    end
    note_change(limit)
    return moment
end

local function save(job)
    if job.is_full then
        state_hash.pass_maxmemory(job[1].key or job[1][1].counter_key)
    end
    for _, call in ipairs(job) do
        for _, limit in ipairs(call) do
            if limit.counter_key and limit.state.is_changed then
                limit.kind.save(limit)
            end
        end
    end
    for _, hash in pairs(job.hashes) do
        if hash.is_changed then
            state_hash.save(hash, job.now)
        end
    end
end

local function perform(job, held)
    for i = 1, held and #job.keys or 0 do
        if held[job.keys[i]] then
            error('again', 0)
        end
    end
    return require(VERBS[job.verb] or 'verbs/amend')(job)
end

-- Returns the record, and `held` with the job's keys if it has to be sent again; or third, an error
-- that ends the script.
local function run(packed, server_now, held)
    local job = read(packed, server_now)
    local done, record = pcall(perform, job, held)
    if done or string.find(record, '^damaged') then
        return record, held
    elseif string.find(record, '^WRONGTYPE') then
        return 'damaged hash', held
    elseif record ~= 'ask' and record ~= 'again' and not string.find(record, '^time ') then
        return nil, held, record
    end
    held = held or {}
    for _, key in ipairs(job.keys) do
        held[key] = true
    end
    return record, held
end

return {open = open, note_change = note_change, charge = charge, save = save, run = run}
