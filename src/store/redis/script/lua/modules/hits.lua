-- The hits of a sliding log, in order of time. Each holds the total cost of those before it, so
-- that any span's sum is one subtraction. The ring's note lists the refunds that are pending.

local unpack = struct.unpack
local ring, check = require('ring'), require('state_hash').check
local HIT = '<ddI4'   -- its time, the total before it, and its cost
local PENDING = '<dd' -- a hit's time, and the sum of the refunds up to that hit
local TOTALS = 2 ^ 52 -- where totals wrap

local function get_written(state, index)
    local entry = ring.get(state, index)
    check(#entry == 20)
    local at, before, cost = unpack(HIT, entry)
    check(at >= 0 and at < state.expires_at and before >= 0 and before < TOTALS and cost > 0)
    return at, before, cost
end

-- The sum of the pending refunds of hits up to `time`.
local function pending_until(note, time)
    local size = struct.size(PENDING)
    check(#note % size == 0)
    local low, high, sum = 0, #note / size, 0
    while low < high do
        local middle = math.floor((low + high) / 2)
        local at, sum_there = unpack(PENDING, note, 1 + middle * size)
        if at <= time then
            low, sum = middle + 1, sum_there
        else
            high = middle
        end
    end
    check(sum >= 0 and sum < TOTALS)
    return sum
end

-- A hit's time, the total before it, and the total with it. Use between() on totals.
local function get(state, index)
    local at, before, cost = get_written(state, index)
    local note = state.note or ring.get_note(state)
    if note == '' then
        return at, before, before + cost
    end
    return at, before - pending_until(note, at - 1), before + cost - pending_until(note, at)
end

-- In a log of format 2 a hit may have been refunded twice, which leaves less than none.
local function between(earlier, later)
    local sum = (later - earlier) % TOTALS
    return sum < TOTALS / 2 and sum or 0
end

local function is_later(state, index, time)
    return get_written(state, index) > time
end

-- How many hits are at or before `time`, given that the first `known` are.
local function count_until(state, time, known)
    return ring.gallop(state, known, is_later, time)
end

-- The first hit at which the cost from `first` on reaches `cost`; the count if it never does.
local function reach(state, first, cost)
    local _, base = get(state, first)
    return ring.gallop(state, first, function(_, index)
        return between(base, select(3, get(state, index))) >= cost
    end)
end

-- Adds a hit no earlier than the last, and returns its time.
local function add(state, at, cost)
    local index, total = state.count, 0
    if index > 0 then
        local last_at, before, last_cost = get_written(state, index - 1)
        at, total = math.max(at, last_at), (before + last_cost) % TOTALS
        if last_at == at and last_cost + cost < 2 ^ 32 then
            index, total, cost = index - 1, before, last_cost + cost
        end
    end
    ring.put(state, index, struct.pack(HIT, at, total, cost))
    return at
end

return {HIT = HIT, PENDING = PENDING, TOTALS = TOTALS, get_written = get_written, get = get,
        between = between, count_until = count_until, reach = reach, add = add}
