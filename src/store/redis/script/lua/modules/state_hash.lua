-- The side hash, which holds every state of one key but its window counter. Times are microseconds.
--
-- Its field "states" lists them all, so each write sees those that have lapsed and removes them.
-- Logs and ledgers are rings, with one more field for each entry. Changes stay in memory until
-- save_side(), because a script that fails keeps what it has written.

local pack, unpack_from = struct.pack, struct.unpack
local min, max, format = math.min, math.max, string.format

-- An id is a letter and a lane: "w", "b" or "l" for a window, bucket or log, and for a ledger the
-- capital of its state's letter. A counter's is "c".
local STATE, STATE_SIZE = '<c8dI4I4', 24 -- id, expiry, and count and head, or rate and spare
local POSITIONS = 2 ^ 32
local LAST_TIME = 2 ^ 54
local MAX_COUNT = 2147483647

local function check(sound)
    if not sound then
        error('damaged side', 0)
    end
end

local function add_state(side, id, expires_at, first, second)
    local kind = string.sub(id, 1, 1)
    local state
    if kind == 'b' then
        state = {id = id, expires_at = expires_at, rate = first, spare = second}
    elseif kind == 'w' then
        state = {id = id, expires_at = expires_at, count = first, head = 0}
    else
        check(string.find('lCWBL', kind, 1, true))
        state = {id = id, expires_at = expires_at, count = first, head = second, key = side.key,
                 saved_head = second, saved_end = second + first, entries = {}, changed = {}}
    end
    side[#side + 1] = state
    return state
end

local function open_side(key)
    local side = {key = key, written_at = 0}
    local list = redis.call('HGET', key, 'states')
    if not list then
        check(redis.call('EXISTS', key) == 0)
        return side
    end
    check(#list % STATE_SIZE == 8)
    side.written_at = unpack_from('<d', list)
    check(side.written_at >= 0 and side.written_at < LAST_TIME)
    for at = 9, #list, STATE_SIZE do
        local id, expires_at, first, second = unpack_from(STATE, list, at)
        local state = add_state(side, id, expires_at, first, second)
        check(expires_at > 0 and expires_at < LAST_TIME and first <= MAX_COUNT)
        if state.entries then
            -- A false length must not keep the server busy with entries that are not there.
            check(first > 0 and (first < 4096 or first < redis.call('HLEN', key)))
        elseif state.rate then
            check(second < first)
        end
    end
    return side
end

local function forget(state)
    state.expires_at = 0
    if state.entries then
        state.head = state.head + state.count
    end
    state.count = state.count and 0
end

-- A state that is missing or has lapsed comes back empty, with an expiry of 0.
local function find_state(side, id, now)
    for i = 1, #side do
        local state = side[i]
        if state.id == id then
            if state.expires_at <= now then
                forget(state)
            end
            return state
        end
    end
    return add_state(side, id, 0, 0, 0)
end

local function entry_field(ring, position)
    return ring.id .. pack('<I4', position % POSITIONS)
end

local function list_changes(ring, writes, drops)
    local ring_end = ring.head + ring.count
    for position = ring.saved_head, min(ring.head, ring.saved_end) - 1 do
        drops[#drops + 1] = entry_field(ring, position)
    end
    for position = ring_end, ring.saved_end - 1 do
        drops[#drops + 1] = entry_field(ring, position)
    end
    for position, entry in pairs(ring.changed) do
        if position >= ring.head and position < ring_end then
            writes[#writes + 1] = entry_field(ring, position)
            writes[#writes + 1] = entry
        end
    end
end

-- Lua's stack holds only some thousands of arguments.
local function call_in_parts(command, key, arguments)
    for first = 1, #arguments, 1000 do
        redis.call(command, key, unpack(arguments, first, min(first + 999, #arguments)))
    end
end

local function save_side(side, now)
    local list, expires_at = pack('<d', now), 0
    local writes, drops = {'states', ''}, {}
    for i = 1, #side do
        local state = side[i]
        if state.expires_at <= now or state.entries and state.count == 0 then
            forget(state)
        else
            list = list .. pack(STATE, state.id, state.expires_at, state.count or state.rate,
                                state.spare or state.head % POSITIONS)
            expires_at = max(expires_at, state.expires_at)
        end
        if state.entries then
            list_changes(state, writes, drops)
        end
    end
    if expires_at == 0 then
        redis.call('UNLINK', side.key)
        return
    end
    writes[2] = list
    -- HSET comes first: a server that is out of memory refuses only a script's first write.
    call_in_parts('HSET', side.key, writes)
    call_in_parts('HDEL', side.key, drops)
    local part = math.fmod(expires_at, 1000)
    redis.call('PEXPIREAT', side.key, format('%.0f', (expires_at - part) / 1000 + min(part, 1)))
end
