-- Reads and moves what lies under a former name, where that may be on another server than the
-- present one. KEYS is one name, and ARGV[1] says what to do with it.

local state_hash = require('state_hash')
local key, now = KEYS[1], server_time()
local FIELD = '<Bc0I4c0' -- a name and a value
local commands = {}

-- The count and the close of a counter that has both, or "0 0".
function commands.count()
    local closes_at = redis.call('PEXPIRETIME', key) * 1000
    local count = closes_at > 0 and closes_at < LAST_TIME and require('count')(key)
    return count and format('%d %d', count, closes_at) or '0 0'
end

function commands.exists()
    return redis.call('EXISTS', key) .. ' 0'
end

local function pack_fields(hash)
    local fields, list = {}, struct.pack('<d', hash.written_at)
    local function add(name, value)
        fields[#fields + 1] = struct.pack(FIELD, #name, name, #value, value)
    end
    for _, state in ipairs(hash) do
        if state.expires_at > now then
            list = list .. state_hash.pack_state(state)
            if state.entries then
                require('ring').visit_fields(state, add)
            end
        end
    end
    add('states', list)
    return table.concat(fields)
end

-- All that is live in a hash, as text for import(); nothing if there is none, or it is damaged.
function commands.export()
    local hash = state_hash.inspect(key, now)
    if not hash or not hash.exists then
        return ''
    end
    local sound, fields = pcall(pack_fields, hash)
    if not sound and not string.find(fields, '^damaged') then
        return redis.error_reply(fields)
    end
    return sound and require('escape')(fields) or ''
end

-- Leaves the hash marked as moving, so that calls go on asking until the old one has been deleted.
-- Does nothing the second time. A block that was made under the present name before the move stays
-- if it is the longer.
function commands.import()
    local before = state_hash.inspect(key, now)
    if not before or before.has_limits then
        return ''
    end
    local packed = string.gsub(ARGV[2], '%%..', {['%00'] = '\0', ['%25'] = '%', ['%3B'] = ';'})
    local at = 1
    state_hash.pass_maxmemory(key)
    while at <= #packed do
        local name, value, next_at = struct.unpack(FIELD, packed, at)
        redis.call('HSET', key, name, value)
        at = next_at
    end
    local hash = state_hash.open(key)
    now = math.max(now, hash.written_at)
    for _, kept in ipairs(before) do
        local state = state_hash.find(hash, kept.id, now)
        state.expires_at = math.max(state.expires_at, kept.expires_at)
        state.first = math.max(state.first, kept.first)
    end
    state_hash.find(hash, MOVING_ID, now).expires_at = math.max(hash.expires_at, before.expires_at)
    hash.expires_at = 0
    state_hash.save(hash, now)
    return ''
end

function commands.delete()
    redis.call('UNLINK', key)
    return ''
end

return commands[ARGV[1]]()
