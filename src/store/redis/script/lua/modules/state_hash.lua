-- The hash that holds every state of one key but its counter.
--
-- Its field "states" lists them all, so each write sees those that have lapsed and removes them.
-- Changes stay in memory until save(), because a script that fails keeps what it has written.
--
-- A state's id is a tag and a lane; docs/internals/redis.md lists the tags. A state is two numbers,
-- or a ring whose length and start they are. Only those with small letters count against a key.

local pack, unpack = struct.pack, struct.unpack
local PLAIN_TAGS, RING_TAGS = 'fbxoMVw', 'lhCFBLW'

local function check(sound)
    if not sound then
        error('damaged hash', 0)
    end
end

-- Whether the lane is of a rule with a unit, a calendar or a lease: see rule/lanes.h.
local function is_extended(id)
    return string.byte(id, 8) >= 62
end

-- See former.lua.
local function is_borrowed(id)
    return string.byte(id, 8) >= 64
end

-- The id of a state's receipts.
local function list_id(id)
    return string.upper(string.sub(id, 1, 1)) .. string.sub(id, 2)
end

local function add(hash, id, expires_at, first, second)
    local tag = string.sub(id, 1, 1)
    local state = string.find(PLAIN_TAGS, tag, 1, true) and
                  {id = id, tag = tag, expires_at = expires_at, first = first, second = second} or
                  require('ring').open(hash.key, id, tag, expires_at, first, second)
    hash[#hash + 1], hash.by_id[id] = state, state
    return state
end

-- `has_limits` says whether it holds more than a block and its offences.
local function open(key)
    local hash = {key = key, by_id = {}, exists = false, written_at = 0, expires_at = 0,
                  is_changed = false, is_old = false, has_limits = false}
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
        -- A block and its offences as format 2 has them.
        id = id == 'w\0\0\0\0\0\0@' and BLOCK_ID or id == 'w\1\0\0\0\0\0@' and OFFENCES_ID or id
        local state = add(hash, id, expires_at, first, second)
        hash.is_old = hash.is_old or state.tag == 'w' or state.tag == 'W' or is_borrowed(id)
        hash.has_limits = hash.has_limits or id ~= BLOCK_ID and id ~= OFFENCES_ID
        if state.entries then
            check(string.find(RING_TAGS, state.tag, 1, true))
            -- A false length must not keep the server busy with entries that are not there.
            check(first > 0 and (first < 4096 or first < redis.call('HLEN', key)))
        else
            check(state.tag ~= 'b' or second < first)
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
    local state = hash.by_id[id]
    if state and state.expires_at <= now then
        forget(state)
    end
    return state or add(hash, id, 0, 0, 0)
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
        if string.find(state.tag, '%l') and state.expires_at > math.max(now, hash.written_at) then
            return hash, true
        end
    end
    return hash, false
end

-- Until this state expires, the count under the key's bare name is for no window to take over.
local function bare_mark(hash, now)
    return find(hash, 'M\0\0\0\0\0\0\0', now)
end

local function block_left(hash, now)
    local block = hash and hash.by_id[BLOCK_ID]
    return block and math.max(block.expires_at - now, 0) or 0
end

-- A server that is out of memory refuses only a script's first write. After this one, which changes
-- nothing, it lets the rest through.
local function pass_maxmemory(key)
    redis.call('PEXPIRE', key, '0', 'GT')
end

local function pack_state(state)
    return pack(STATE, state.id, state.expires_at, state.count or state.first,
                state.head and state.head % 2 ^ 32 or state.second)
end

local function save(hash, now)
    local list, expires_at, rings = pack('<d', now), 0, nil
    for i = 1, #hash do
        local state = hash[i]
        if state.expires_at <= now or state.count == 0 then
            forget(state)
        else
            list = list .. pack_state(state)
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

return {check = check, is_extended = is_extended, is_borrowed = is_borrowed, list_id = list_id,
        open = open, forget = forget, find = find, inspect = inspect, bare_mark = bare_mark,
        block_left = block_left, pass_maxmemory = pass_maxmemory, pack_state = pack_state,
        save = save}
