-- The script for takes of release 0.1.0, as its clients still send it. It is never to change.
-- luacheck: ignore
-- The digits in a window counter: false if there is none, and nil if the key holds anything else.
local function read_count(key)
    local text = redis.pcall('GET', key)
    if not text then
        return false
    elseif type(text) == 'table' then
        if not string.find(text.err, '^WRONGTYPE') then
            error(text)
        end
    elseif text == '0' or string.find(text, '^[1-9]%d*$') then
        return (#text < 10 or text + 0 <= 2147483647) and text or nil
    end
    return nil
end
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
-- The entries of a log or a ledger, by index from 0. Each is fetched at most once.

local function ring_get(ring, index, size)
    local position = ring.head + index
    local entry = ring.entries[position]
    if not entry then
        entry = redis.call('HGET', ring.key, entry_field(ring, position))
        check(entry and #entry == size)
        ring.entries[position] = entry
    end
    return entry
end

local function ring_put(ring, index, entry)
    ring.entries[ring.head + index], ring.changed[ring.head + index] = entry, entry
    ring.count = max(ring.count, index + 1)
end

-- The first index from `first` on that is past some bound: strides double, then halve.
local function gallop(ring, first, is_past)
    local low, high, stride = first, first, 1
    while high < ring.count and not is_past(high) do
        low, high, stride = high + 1, high + stride, stride * 2
    end
    high = min(high, ring.count)
    while low < high do
        local middle = math.floor((low + high) / 2)
        if is_past(middle) then
            high = middle
        else
            low = middle + 1
        end
    end
    return low
end
-- The token bucket, as in algorithm/bucket.h. A debt is too large for a Lua number, so it is
-- handled as whole microseconds at some rate, and a remainder.

local bucket = {}

-- The quotient and remainder of count * time / rate, where count and rate are below 2^31.
local function divide(count, time, rate)
    local fmod = math.fmod
    local rest, low = fmod(time, rate), count % 65536
    local upper = (count - low) / 65536 * rest
    local carry = fmod(upper, rate)
    local lower = carry * 65536 + low * rest
    local remainder = fmod(lower, rate)
    return count * ((time - rest) / rate) + (upper - carry) / rate * 65536 +
           (lower - remainder) / rate, remainder
end

-- What is used may not fit a Lua number either: the caller works it out from the rate and spare.
function bucket.judge(state, rule, cost, now)
    local left = state.expires_at - now
    if left <= 0 then
        return 0, 0, 0
    end
    local time, rest = divide(rule.capacity - cost, rule.period, state.rate)
    local wait = left - time - math.floor((state.spare + rest) / state.rate)
    return max(wait, 0), left, state.rate, state.spare
end

function bucket.charge(state, rule, cost, at)
    local time, rest = divide(cost, rule.period, rule.limit)
    if state.expires_at > at then
        local owed, owed_rest = state.expires_at - at, 0
        if state.rate ~= rule.limit then
            owed, owed_rest = divide(state.rate, owed, rule.limit)
        end
        time, rest = time + owed, rest + owed_rest - state.spare
    end
    local rounding = math.ceil(rest / rule.limit)
    state.expires_at = at + (time + rounding)
    state.rate, state.spare = rule.limit, rounding * rule.limit - rest
end
-- The sliding log, as in algorithm/log.c.

local log = {}

local HIT, HIT_SIZE = '<ddI4', 20 -- its time, the total of the hits before it, and its cost
local TOTALS = 2 ^ 52             -- where totals wrap

local function hit(state, index)
    local at, before, cost = unpack_from(HIT, ring_get(state, index, HIT_SIZE))
    check(at >= 0 and at < state.expires_at and before >= 0 and before < TOTALS and cost > 0)
    return at, before, cost
end

local function count_until(state, time)
    return gallop(state, 0, function(index)
        return hit(state, index) > time
    end)
end

function log.judge(state, rule, cost, now)
    local first = count_until(state, now - rule.period)
    if first == state.count then
        return 0, 0, 0
    end
    local _, base = hit(state, first)
    local last_at, before_last, last_cost = hit(state, state.count - 1)
    local used = (before_last + last_cost - base) % TOTALS
    local empty_at = min(last_at + rule.period, state.expires_at)

    local fits_at = last_at
    if used + cost > rule.limit then
        local lapsing = gallop(state, first, function(index)
            local _, before, own = hit(state, index)
            return (before + own - base) % TOTALS >= used + cost - rule.limit
        end)
        fits_at = lapsing < state.count and max(last_at, hit(state, lapsing) + rule.period) or
                  empty_at
    end
    return max(min(fits_at, empty_at) - now, 0), empty_at - now, used
end

function log.charge(state, rule, cost, at, now)
    local lapsed = count_until(state, now - rule.period)
    state.head, state.count = state.head + lapsed, state.count - lapsed
    local index, total = state.count, 0
    if index > 0 then
        local last_at, before, last_cost = hit(state, index - 1)
        if last_at == at then
            index, total, cost = index - 1, before, last_cost + cost
        else
            total = (before + last_cost) % TOTALS
        end
    end
    ring_put(state, index, pack(HIT, at, total, cost))
    state.expires_at = at + rule.period
end
-- A state's receipts that may still be given back, in the order of issue, as in local/ledger.c.

local RECEIPT, RECEIPT_SIZE = '<ddc8dI4', 36 -- good until, issued at, nonce, moment and cost

local function find_ledger(limit, now)
    return find_state(limit.side, string.upper(limit.kind) .. string.sub(limit.id, 2), now)
end

local function receipt(ledger, index)
    local good_until, issued_at, nonce, moment, cost =
        unpack_from(RECEIPT, ring_get(ledger, index, RECEIPT_SIZE))
    check(good_until <= ledger.expires_at and moment >= 0 and cost > 0 and cost <= MAX_COUNT)
    return good_until, issued_at, nonce, moment, cost
end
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
-- Fixed and renewable windows, as in algorithm/window.h.
--
-- For each algorithm, judge() returns the wait, the time to reset and what is used.

local window = {}

function window.judge(state, rule, cost, now)
    local left = max(state.expires_at - now, 0)
    return state.count + cost > rule.limit and left or 0, left, state.count
end

function window.charge(state, rule, cost, at)
    if state.expires_at <= at or rule.renew then
        state.expires_at = at + rule.period
    end
    state.count = state.count + cost
end
-- Takes and peeks, as in local/take.c: judge every limit, and only then charge.
--
-- A record has four numbers for each limit: the wait, the time to reset, and what is used and 0, or
-- a bucket's rate and spare. If a receipt was issued, its time follows.

local ALGORITHMS = {c = window, w = window, b = bucket, l = log}
local VERDICT = '%.0f %.0f %.0f %d '

local function add_receipt(call, limit, at)
    local ledger = find_ledger(limit, call.now)
    while ledger.count > 0 and receipt(ledger, 0) <= call.now do
        ledger.head, ledger.count = ledger.head + 1, ledger.count - 1
    end
    local good_until = limit.state.expires_at
    ring_put(ledger, ledger.count, pack(RECEIPT, good_until, call.now, call.nonce, at, call.cost))
    ledger.expires_at = max(ledger.expires_at, good_until)
end

local function charge(call, wait)
    local record = ''
    for i = 1, #call do
        local limit = call[i]
        local algorithm, state, at = ALGORITHMS[limit.kind], limit.state, limit.now + wait
        local expired_at = state.expires_at
        algorithm.charge(state, limit, call.cost, at, limit.now)
        -- The state could now lapse and start again while its old receipts still look good.
        if state.expires_at < expired_at then
            if not limit.side then
                return 'side'
            end
            forget(find_ledger(limit, call.now))
        end
        if call.nonce then
            add_receipt(call, limit, at)
        end
        local _, reset_in, used, spare = algorithm.judge(state, limit, 0, at)
        record = record .. format(VERDICT, limit.verdict[1], reset_in, used, spare or 0)
    end
    save_states(call)
    return call.nonce and record .. format('%.0f', call.now) or record
end

return run_calls(function(call)
    open_states(call)
    local wait = 0
    for i = 1, #call do
        local limit = call[i]
        limit.verdict = {ALGORITHMS[limit.kind].judge(limit.state, limit, call.cost, limit.now)}
        if limit.state.endless and limit.verdict[1] > 0 then
            return 'damaged counter'
        end
        wait = max(wait, limit.verdict[1])
    end
    if wait <= call.horizon and not call.peek then
        return charge(call, wait)
    end
    local record = ''
    for i = 1, #call do
        local verdict = call[i].verdict
        record = record .. format(VERDICT, verdict[1], verdict[2], verdict[3], verdict[4] or 0)
    end
    return record
end)
