-- States with `count` entries from position `head` on, each in a field of the hash and fetched at
-- most once. A ring may also have one note, in the field that its id names.
--
-- Any number of entries can lapse at once, but a script deletes only so many. The field "litter"
-- lists the rest for later scripts, as runs of positions.

local pack, unpack_from = struct.pack, struct.unpack
local min, max = math.min, math.max
local check = require('state_hash').check
local POSITIONS = 2 ^ 32
local RUN, RUN_SIZE = '<c8I4I4', 16 -- a ring's id, a position and a length
local MOST_DELETED = 1000

local function open(key, id, tag, expires_at, count, head)
    return {id = id, tag = tag, expires_at = expires_at, key = key, head = head, count = count,
            saved_head = head, saved_end = head + count, entries = {}, changed = {},
            note = count == 0 and '', note_changed = false}
end

local function field_of(id, position)
    return id .. pack('<I4', position % POSITIONS)
end

local function get(state, index)
    local position = state.head + index
    local entry = state.entries[position]
    if not entry then
        entry = redis.call('HGET', state.key, field_of(state.id, position))
        check(entry)
        state.entries[position] = entry
    end
    return entry
end

local function put(state, index, entry)
    state.entries[state.head + index], state.changed[state.head + index] = entry, entry
    state.count = max(state.count, index + 1)
end

local function drop_first(state, count)
    state.head, state.count = state.head + count, state.count - count
end

local function get_note(state)
    state.note = state.note or redis.call('HGET', state.key, state.id) or ''
    return state.note
end

local function put_note(state, note)
    state.note, state.note_changed = note, state.note_changed or note ~= state.note
end

local function empty(state)
    drop_first(state, state.count)
    put_note(state, '')
end

-- Calls `visit` with the name and the value of each of the ring's fields.
local function visit_fields(state, visit)
    for index = 0, state.count - 1 do
        visit(field_of(state.id, state.head + index), get(state, index))
    end
    if get_note(state) ~= '' then
        visit(state.id, state.note)
    end
end

-- The first index from `first` on that is past some bound: strides double, then halve.
local function gallop(state, first, is_past, bound)
    local low, high, stride = first, first, 1
    while high < state.count and not is_past(state, high, bound) do
        low, high, stride = high + 1, high + stride, stride * 2
    end
    high = high < state.count and high or state.count
    while low < high do
        local middle = math.floor((low + high) / 2)
        if is_past(state, middle, bound) then
            high = middle
        else
            low = middle + 1
        end
    end
    return low
end

local function run_of(state, first, stop)
    return first < stop and pack(RUN, state.id, first % POSITIONS, stop - first) or ''
end

local function put_or_drop(field, value, writes, drops)
    if value == '' then
        drops[#drops + 1] = field
    else
        writes[#writes + 1], writes[#writes + 2] = field, value
    end
end

-- Returns the runs that are left. A ring that has started afresh may be using a position again.
local function sweep(litter, rings, drops)
    local budget, at = MOST_DELETED, 1
    check(#litter % RUN_SIZE == 0)
    while at <= #litter do
        local id, first, length, next_run = unpack_from(RUN, litter, at)
        local state, swept = rings[id], min(length, budget)
        for position = first, first + swept - 1 do
            if not state or (position - state.head) % POSITIONS >= state.count then
                drops[#drops + 1] = field_of(id, position)
            end
        end
        if swept < length then
            return pack(RUN, id, (first + swept) % POSITIONS, length - swept) ..
                   string.sub(litter, next_run)
        end
        budget, at = budget - swept, next_run
    end
    return ''
end

-- Lua's stack holds only some thousands of arguments.
local function call_in_parts(command, key, arguments)
    for first = 1, #arguments, 1000 do
        redis.call(command, key, unpack(arguments, first, min(first + 999, #arguments)))
    end
end

-- Writes the changes to all rings of a hash, which are given by id, together with `writes`.
local function save(hash, rings, writes)
    local drops, dropped = {}, ''
    for _, state in pairs(rings) do
        local stop = state.head + state.count
        dropped = dropped .. run_of(state, state.saved_head, min(state.head, state.saved_end)) ..
                  run_of(state, stop, state.saved_end)
        for position, entry in pairs(state.changed) do
            if position >= state.head and position < stop then
                put_or_drop(field_of(state.id, position), entry, writes, drops)
            end
        end
        if state.note_changed then
            put_or_drop(state.id, state.note, writes, drops)
        end
    end
    local litter = hash.exists and redis.call('HGET', hash.key, 'litter') or ''
    local left = sweep(dropped .. litter, rings, drops)
    if left ~= litter then
        put_or_drop('litter', left, writes, drops)
    end
    -- HSET comes first: a server that is out of memory refuses only a script's first write.
    call_in_parts('HSET', hash.key, writes)
    call_in_parts('HDEL', hash.key, drops)
end

return {open = open, get = get, put = put, drop_first = drop_first, get_note = get_note,
        put_note = put_note, empty = empty, visit_fields = visit_fields, gallop = gallop,
        save = save}
