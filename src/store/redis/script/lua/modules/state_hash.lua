-- The hash that holds every state of one key but its plain counter.
--
-- Its field "states" lists them all, so each write sees those that have lapsed and removes them.
-- Changes stay in memory until save(), because a script that fails keeps what it has written.
--
-- A state's id is a tag and a lane. The tag says what its two numbers are: a count and 0 ("w"), a
-- number and a smaller one ("b"), or the length and start of a ring ("l", and any capital for the
-- receipts of a state). Every release carries along the states of these tags that it does not use,
-- so a new kind of state takes one of them, with lanes of its own.

local pack, unpack = struct.pack, struct.unpack
local RING_TAGS = 'lCWBL'

local state_hash = {}

local function check(sound)
    if not sound then
        error('damaged hash', 0)
    end
end
state_hash.check = check

local function add(hash, id, expires_at, first, second)
    local state = {id = id, tag = string.sub(id, 1, 1), expires_at = expires_at, first = first,
                   second = second}
    if string.find(RING_TAGS, state.tag, 1, true) then
        state = require('ring').open(hash.key, state)
    end
    hash[#hash + 1] = state
    return state
end

function state_hash.open(key)
    local hash = {key = key, exists = false, written_at = 0, expires_at = 0}
    local list = redis.call('HGET', key, 'states')
    if not list then
        check(redis.call('EXISTS', key) == 0)
        return hash
    end
    check(#list % STATE_SIZE == 8)
    hash.exists, hash.written_at = true, unpack('<d', list)
    check(hash.written_at >= 0 and hash.written_at < LAST_TIME)
    for at = 9, #list, STATE_SIZE do
        local id, expires_at, first, second = unpack(STATE, list, at)
        check(expires_at > 0 and expires_at < LAST_TIME and first <= MAX_COUNT)
        local state = add(hash, id, expires_at, first, second)
        if state.entries then
            -- A false length must not keep the server busy with entries that are not there.
            check(first > 0 and (first < 4096 or first < redis.call('HLEN', key)))
        else
            check(state.tag == 'w' or state.tag == 'b' and second < first)
        end
        hash.expires_at = math.max(hash.expires_at, expires_at)
    end
    return hash
end

function state_hash.forget(state)
    state.expires_at, state.first, state.second = 0, 0, 0
    if state.entries then
        require('ring').empty(state)
    end
end

-- A state that is missing or has lapsed comes back empty, with an expiry of 0.
function state_hash.find(hash, id, now)
    for i = 1, #hash do
        local state = hash[i]
        if state.id == id then
            if state.expires_at <= now then
                state_hash.forget(state)
            end
            return state
        end
    end
    return add(hash, id, 0, 0, 0)
end

-- The hash, or nil if it is damaged; and whether it holds anything that counts, or might.
function state_hash.inspect(key, now)
    local sound, hash = pcall(state_hash.open, key)
    if not sound then
        if not string.find(hash, '^damaged') and not string.find(hash, '^WRONGTYPE') then
            error({err = hash})
        end
        return nil, true
    end
    for _, state in ipairs(hash) do
        now = now or server_time()
        if string.find(state.tag, '%l') and state.expires_at > math.max(now, hash.written_at) then
            return hash, true
        end
    end
    return hash, false
end

function state_hash.save(hash, now)
    local list, expires_at, rings = pack('<d', now), 0, nil
    for i = 1, #hash do
        local state = hash[i]
        if state.expires_at <= now or state.count == 0 then
            state_hash.forget(state)
        else
            list = list .. pack(STATE, state.id, state.expires_at, state.count or state.first,
                                state.head and state.head % 2 ^ 32 or state.second)
            expires_at = math.max(expires_at, state.expires_at)
        end
        if state.entries then
            rings = rings or {}
            rings[state.id] = state
        end
    end
    if expires_at == 0 then
        return hash.exists and redis.call('UNLINK', hash.key)
    elseif rings then
        require('ring').save(hash, rings, {'states', list})
    else
        redis.call('HSET', hash.key, 'states', list)
    end
    if expires_at ~= hash.expires_at then
        expire(hash.key, expires_at)
    end
end

return state_hash
