-- Reads what script/request.c writes, and runs it. Each argument is one atomic step: a STEP, then
-- for each of its calls a CALL, and after that a LIMIT for each of the call's limits.
--
-- The reply has a record for each step, with ";" between them. It ends early at the record "again":
-- that step has changed nothing, and has to be sent again as a thorough one.

local state_hash = require('state_hash')
local unpack = struct.unpack

local STEP = '<BB' -- what to do, as the script understands it, and whether it may pass maxmemory
-- Its count of limits, peek, force, the key of its hash if that may hold a block, horizon,
-- patience, its receipt's time and nonce, and its penalty. Keys are places in KEYS, or 0.
local CALL = '<BBBHdddc8Bc0'
-- Its kind, its state's id, the keys of its counter and its hash, renews, calendar, cost, limit,
-- capacity, period, how long it can be settled, and its calendar's offset and first day.
local LIMIT = '<sc8HHBBddddddd'
local NO_NONCE = '\0\0\0\0\0\0\0\0'

local function open_hash(step, index)
    local key = KEYS[index]
    if key and not step.hashes[key] then
        step.hashes[key] = state_hash.open(key)
        -- If the server's clock has stepped back, time stands still at the last write.
        step.now = math.max(step.now, step.hashes[key].written_at)
    end
    return key and step.hashes[key]
end

local function read_limit(step, call, packed, at)
    local kind, id, counter, hash, renews, calendar, cost, limit, capacity, period, settle_time,
          utc_offset, from_day, next_at = unpack(LIMIT, packed, at)
    call[#call + 1] = {call = call, kind = require(kind), id = id, counter_key = KEYS[counter],
                       hash = open_hash(step, hash), renews = renews > 0, cost = cost,
                       limit = limit, capacity = capacity, period = period,
                       settle_time = settle_time, utc_offset = calendar > 0 and utc_offset,
                       from_day = from_day, state = false, now = 0, verdict = false}
    return next_at
end

local function read_call(step, packed, at)
    local count, peek, force, hash, horizon, patience, issued_at, nonce, penalty, next_at =
        unpack(CALL, packed, at)
    local call = {peek = peek > 0, force = force > 0, hash = open_hash(step, hash),
                  horizon = horizon, patience = patience, issued_at = issued_at,
                  nonce = nonce ~= NO_NONCE and nonce, penalty = penalty, now = 0,
                  blocked = 0, wait = 0}
    for _ = 1, count do
        next_at = read_limit(step, call, packed, next_at)
    end
    step[#step + 1] = call
    return next_at
end

local function read_step(packed, server_now)
    local operation, may_pass, at = unpack(STEP, packed)
    local step = {operation = operation, may_pass = may_pass > 0, now = server_now, hashes = {}}
    while at <= #packed do
        at = read_call(step, packed, at)
    end
    for i = 1, #step do
        local call = step[i]
        call.now = step.now
        for j = 1, #call do
            local limit = call[j]
            limit.now = step.now
            limit.state = limit.kind.open and limit.kind.open(limit, server_now) or
                          state_hash.find(limit.hash, limit.id, step.now)
        end
    end
    return step
end

-- Charges a limit whether or not the cost fits, and returns the moment that counts.
local function charge(limit, cost, at)
    local expired_at = limit.state.expires_at
    local moment = limit.kind.charge(limit, cost, at)
    -- The state could now lapse and start again while its old receipts still look good.
    if limit.state.expires_at < expired_at then
        if not limit.hash then
            error('again', 0)
        end
        require('receipt_list').void(limit)
    end
    return moment
end

-- A server that is out of memory refuses only a script's first write. After this one, which changes
-- nothing, it lets the rest through. That is for keys that it holds already, so that a flood of new
-- ones cannot turn their limits off.
local function pass_maxmemory(step)
    if step.may_pass then
        redis.call('PEXPIRE', KEYS[1], '0', 'GT')
    end
end

local function save(step)
    for i = 1, #step do
        local call = step[i]
        for j = 1, #call do
            local limit = call[j]
            if limit.kind.save then
                limit.kind.save(limit)
            end
        end
    end
    for _, hash in pairs(step.hashes) do
        state_hash.save(hash, step.now)
    end
end

local function run(perform)
    local records, server_now = {}, server_time()
    local function run_one(packed)
        return perform(read_step(packed, server_now))
    end
    for i = 1, #ARGV do
        local done, record = pcall(run_one, ARGV[i])
        if not done and string.find(record, '^WRONGTYPE') then
            record = 'damaged hash'
        elseif not done and record ~= 'again' and not string.find(record, '^damaged') then
            return redis.error_reply(record)
        end
        records[i] = record
        if record == 'again' then
            break
        end
    end
    return table.concat(records, ';')
end

return {charge = charge, pass_maxmemory = pass_maxmemory, save = save, run = run}
