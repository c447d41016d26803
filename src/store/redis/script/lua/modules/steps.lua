-- Runs calls in order, each as one atomic step. redis/request.c writes them.
--
-- ARGV   one for each call: a CALL, then a LIMIT for each of its limits
-- KEYS   for each limit in turn: its counter if it is of kind "c", then its side hash if it has one
-- The reply has a record for each call, with ";" between them. It ends early at the record "side":
-- that call has changed nothing, and needs the side hash of its counter.

local CALL = '<ddddc8'    -- peek, cost, horizon, and a receipt's time and nonce
local LIMIT = '<c8ddddd'  -- state id, has a side hash, renews, limit, capacity and period
local NO_NONCE = '\0\0\0\0\0\0\0\0'

local keys_read = 0

local function read_call(packed)
    local peek, cost, horizon, issued_at, nonce, at = unpack_from(CALL, packed)
    local call = {peek = peek > 0, cost = cost, horizon = horizon, issued_at = issued_at,
                  nonce = nonce ~= NO_NONCE and nonce, now = 0, sides = {}}
    while at <= #packed do
        local id, has_side, renew, most, capacity, period
        id, has_side, renew, most, capacity, period, at = unpack_from(LIMIT, packed, at)
        local limit = {id = id, kind = string.sub(id, 1, 1), renew = renew > 0, limit = most,
                       capacity = capacity, period = period, side_key = false, side = false,
                       state = false, now = 0}
        if limit.kind == 'c' then
            keys_read = keys_read + 1
            limit.counter_key = KEYS[keys_read]
        end
        keys_read = keys_read + has_side
        limit.side_key = has_side > 0 and KEYS[keys_read]
        call[#call + 1] = limit
    end
    return call
end

-- A counter as a window's state. One without an expiry reads as if it had just opened.
local function open_counter(limit)
    local count = read_count(limit.counter_key)
    if count == nil then
        error('damaged counter', 0)
    end
    local closes_at = count and redis.call('PEXPIRETIME', limit.counter_key) * 1000 or 0
    if closes_at < 0 then
        return {count = count + 0, expires_at = limit.now + limit.period, endless = true}
    elseif closes_at <= limit.now then
        return {count = 0, expires_at = 0}
    end
    return {count = count + 0, expires_at = closes_at, saved_expiry = closes_at}
end

-- If the server's clock has stepped back, time stands still at the last write to a side hash.
-- Counters keep to the clock that expires them, which counts whole milliseconds.
local function open_states(call)
    local time = redis.call('TIME')
    local server_now = time[1] * 1000000 + time[2]
    local sides = call.sides
    call.now = server_now
    for i = 1, #call do
        local key = call[i].side_key
        if key and not sides[key] then
            sides[key] = open_side(key)
            call.now = max(call.now, sides[key].written_at)
        end
        call[i].side = sides[key]
    end
    for i = 1, #call do
        local limit = call[i]
        if limit.counter_key then
            limit.now = server_now - math.fmod(server_now, 1000)
            limit.state = open_counter(limit)
        else
            limit.now = call.now
            limit.state = find_state(limit.side, limit.id, call.now)
        end
    end
end

local function save_states(call)
    for i = 1, #call do
        local key, state = call[i].counter_key, call[i].state
        if key and state.expires_at == state.saved_expiry then
            redis.call('SET', key, format('%d', state.count), 'KEEPTTL')
        elseif key and state.expires_at > 0 then
            redis.call('SET', key, format('%d', state.count), 'PXAT',
                       format('%.0f', state.expires_at / 1000))
        end
    end
    for _, side in pairs(call.sides) do
        save_side(side, call.now)
    end
end

local function run_calls(run)
    local records = {}
    for i = 1, #ARGV do
        local done, record = pcall(run, read_call(ARGV[i]))
        if not done and string.find(record, '^WRONGTYPE') then
            record = 'damaged side'
        elseif not done and not string.find(record, '^damaged') then
            return redis.error_reply(record)
        end
        records[i] = record
        if record == 'side' then
            break
        end
    end
    return table.concat(records, ';')
end
