-- Refunds to the hits of a sliding log.
--
-- A refund changes the totals of all later hits. Far from the newest that would be much work, so it
-- goes into the ring's note as pending, where hits.lua heeds it. Pending refunds are written into
-- the hits many at a time.

local pack, unpack = struct.pack, struct.unpack
local hits, ring, check = require('hits'), require('ring'), require('state_hash').check
local HIT, PENDING, TOTALS = hits.HIT, hits.PENDING, hits.TOTALS
local PENDING_SIZE = struct.size(PENDING)
-- Each refund writes those of the newest NEAR hits; every BATCH pending, those of the newest FAR.
local NEAR, BATCH, FAR = 32, 64, 2048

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
        local first_at = hits.get_written(state, 0)
        local last_at = hits.get_written(state, state.count - 1)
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
    local first_at, earliest = hits.get_written(state, first), LAST_TIME
    for at in pairs(refunds) do
        earliest = at >= first_at and at < earliest and at or earliest
    end
    local kept, total = earliest < LAST_TIME and hits.count_until(state, earliest - 1, first), nil
    for index = kept or state.count, state.count - 1 do
        local at, before, cost = hits.get_written(state, index)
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
local function take_off(state, first, stop, cost)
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

-- Takes up to `cost` off the newest hits after the time `after`, up to the time `latest`.
return function(limit, after, latest, cost)
    local state = limit.state
    local period = state.expires_at - hits.get(state, state.count - 1)
    local first = hits.count_until(state, math.max(after, limit.now - period), 0)
    local stop = hits.count_until(state, latest, first)
    if stop == first or not take_off(state, first, stop, cost) then
        return false
    end
    state.expires_at = state.count > 0 and hits.get(state, state.count - 1) + period or 0
    return true
end
