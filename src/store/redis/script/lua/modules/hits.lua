-- The hits of a sliding log, in order of time. Each holds the total cost of those before it, so
-- that any span's sum is one subtraction.
--
-- A refund changes the totals of all later hits. Far from the newest that would be much work, so it
-- goes into the ring's note as pending, and get() subtracts it. Pending refunds are written into
-- the hits many at a time.

local pack, unpack = struct.pack, struct.unpack
local ring, check = require('ring'), require('state_hash').check
local HIT, HIT_SIZE = '<ddI4', 20      -- its time, the total before it, and its cost
local PENDING, PENDING_SIZE = '<dd', 16 -- a hit's time, and the sum of the refunds up to that hit
local TOTALS = 2 ^ 52                  -- where totals wrap
-- Each refund writes those of the newest NEAR hits; every BATCH pending, those of the newest FAR.
local NEAR, BATCH, FAR = 32, 64, 2048

local hits = {}

local function get_written(state, index)
    local entry = ring.get(state, index)
    check(#entry == HIT_SIZE)
    local at, before, cost = unpack(HIT, entry)
    check(at >= 0 and at < state.expires_at and before >= 0 and before < TOTALS and cost > 0)
    return at, before, cost
end

-- The sum of the pending refunds of hits up to `time`.
local function pending_until(note, time)
    check(#note % PENDING_SIZE == 0)
    local low, high, sum = 0, #note / PENDING_SIZE, 0
    while low < high do
        local middle = math.floor((low + high) / 2)
        local at, sum_there = unpack(PENDING, note, 1 + middle * PENDING_SIZE)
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
function hits.get(state, index)
    local at, before, cost = get_written(state, index)
    local note = ring.get_note(state)
    if note == '' then
        return at, before, before + cost
    end
    return at, before - pending_until(note, at - 1), before + cost - pending_until(note, at)
end

-- A client that knows nothing of pending refunds can refund a hit again, and leave less than none.
function hits.between(earlier, later)
    local sum = (later - earlier) % TOTALS
    return sum < TOTALS / 2 and sum or 0
end

-- How many hits are at or before `time`, given that the first `known` are.
function hits.count_until(state, time, known)
    return ring.gallop(state, known or 0, function(index)
        return get_written(state, index) > time
    end)
end

-- The first hit at which the cost from `first` on reaches `cost`; the count if it never does.
function hits.reach(state, first, cost)
    local _, base = hits.get(state, first)
    return ring.gallop(state, first, function(index)
        return hits.between(base, select(3, hits.get(state, index))) >= cost
    end)
end

-- Adds a hit no earlier than the last, and returns its time.
function hits.add(state, at, cost)
    local index, total = state.count, 0
    if index > 0 then
        local last_at, before, last_cost = get_written(state, index - 1)
        at, total = math.max(at, last_at), (before + last_cost) % TOTALS
        if last_at == at and last_cost + cost < 2 ^ 32 then
            index, total, cost = index - 1, before, last_cost + cost
        end
    end
    ring.put(state, index, pack(HIT, at, total, cost))
    return at
end

-- The pending refunds by the time of their hits, and how many there are.
local function read_pending(state)
    local note, refunds, sum = ring.get_note(state), {}, 0
    for from = 1, #note, PENDING_SIZE do
        local at, sum_there = unpack(PENDING, note, from)
        check(at >= 0 and sum_there > sum)
        refunds[at], sum = sum_there - sum, sum_there
    end
    return refunds, #note / PENDING_SIZE
end

local function write_pending(state, refunds)
    local times, sum = {}, 0
    if state.count > 0 then
        local first_at, last_at = get_written(state, 0), get_written(state, state.count - 1)
        for at, cost in pairs(refunds) do
            times[#times + 1] = at >= first_at and at <= last_at and cost > 0 and at or nil
        end
    end
    table.sort(times)
    for i, at in ipairs(times) do
        sum = sum + refunds[at]
        times[i] = pack(PENDING, at, sum)
    end
    ring.put_note(state, table.concat(times))
end

-- Writes the refunds of the newest `depth` hits into those hits.
local function apply(state, refunds, depth)
    local first = math.max(state.count - depth, 0)
    local first_at, earliest = get_written(state, first), LAST_TIME
    for at in pairs(refunds) do
        earliest = at >= first_at and at < earliest and at or earliest
    end
    local kept, total = earliest < LAST_TIME and hits.count_until(state, earliest - 1, first), nil
    for index = kept or state.count, state.count - 1 do
        local at, before, cost = get_written(state, index)
        local refund = math.min(refunds[at] or 0, cost)
        refunds[at], total = refunds[at] and refunds[at] - refund, total or before
        if refund < cost then
            ring.put(state, kept, pack(HIT, at, total, cost - refund))
            kept, total = kept + 1, (total + cost - refund) % TOTALS
        end
    end
    state.count = kept or state.count
end

-- The last hit says when the log expires, so it must be one that still costs something.
local function drop_refunded_tail(state, refunds)
    local last = state.count - 1
    if last >= 0 and hits.between(select(2, hits.get(state, last))) == 0 then
        local sum = hits.between(select(2, hits.get(state, 0)), select(3, hits.get(state, last)))
        state.count = sum > 0 and math.min(hits.reach(state, 0, sum), last) + 1 or 0
        write_pending(state, refunds)
    end
end

-- Takes up to `cost` off the newest hits from `first` up to, but not including, `stop`. Returns
-- whether they had any.
function hits.refund(state, first, stop, cost)
    local _, base = hits.get(state, first)
    local _, _, total = hits.get(state, stop - 1)
    local held = hits.between(base, total)
    if held == 0 then
        return false
    end
    local kept = math.max(held - cost, 0)
    first = math.min(hits.reach(state, first, kept + 1), stop - 1)
    if stop == state.count then
        state.count, stop = first + 1, first + 1
    end
    local refunds, pending = read_pending(state)
    for index = first, stop - 1 do
        local at, before, through = hits.get(state, index)
        local refund = hits.between(index == first and base + kept or before, through)
        refunds[at] = (refunds[at] or 0) + refund
    end
    apply(state, refunds, (pending + 1) % BATCH == 0 and FAR or NEAR)
    write_pending(state, refunds)
    drop_refunded_tail(state, refunds)
    return true
end

return hits
