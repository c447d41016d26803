-- The hash that holds every state of one key but its plain counter.
--
-- Its field "states" lists them all, so each write sees those that have lapsed and removes them.
-- Changes stay in memory until save(), because a script that fails keeps what it has written.
--
-- A state's id is a tag and a lane. The tag says what its two numbers are: a count and 0 ("w"), a
-- number and a smaller one ("b"), or the length and start of a ring ("l", and the capitals for the
-- receipts of a state). Every release carries along the states of these tags that it does not use,
-- so a new kind of state takes one of them, with lanes of its own.

local pack, unpack = struct.pack, struct.unpack

local function check(sound)
    if not sound then
        error('damaged hash', 0)
    end
end

local function add(hash, id, expires_at, first, second)
    local tag = string.sub(id, 1, 1)
    local state = (tag == 'w' or tag == 'b') and
                  {id = id, tag = tag, expires_at = expires_at, first = first, second = second} or
                  require('ring').open(hash.key, id, tag, expires_at, first, second)
    hash[#hash + 1] = state
    return state
end

local function open(key)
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
            check(string.find('lCWBL', state.tag, 1, true))
            -- A false length must not keep the server busy with entries that are not there.
            check(first > 0 and (first < 4096 or first < redis.call('HLEN', key)))
        else
            check(state.tag == 'w' or second < first)
        end
        hash.expires_at = math.max(hash.expires_at, expires_at)
    end
    return hash
end

local function forget(state)
    state.expires_at, state.first, state.second = 0, 0, 0
    if state.entries then
        require('ring').empty(state)
    end
end

-- A state that is missing or has lapsed comes back empty, with an expiry of 0.
local function find(hash, id, now)
    for i = 1, #hash do
        local state = hash[i]
        if state.id == id then
            if state.expires_at <= now then
                forget(state)
            end
            return state
        end
    end
    return add(hash, id, 0, 0, 0)
end

-- The hash, or nil if it is damaged; and whether it holds anything that counts, or might.
local function inspect(key, now)
    local sound, hash = pcall(open, key)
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

local function save(hash, now)
    local list, expires_at, rings = pack('<d', now), 0, nil
    for i = 1, #hash do
        local state = hash[i]
        if state.expires_at <= now or state.count == 0 then
            forget(state)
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

return {check = check, open = open, forget = forget, find = find, inspect = inspect, save = save}
