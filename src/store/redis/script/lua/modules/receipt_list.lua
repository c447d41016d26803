-- The receipts of a limit's state, in the order of issue.
--
-- One is kept while it is good, and until its limit's `settle_time` after its moment. A spent one
-- has no nonce and is not good. A cancelled one has no nonce, but is good: its refund is to come.
--
-- Spent ones go at once from either end. For those in between, a gap travels through the list, a
-- few steps for each: it swallows them, and is cut off when it reaches the end. The ring's note
-- says where the gap starts and ends. All in it are spent, and out of order.

local ring, state_hash = require('ring'), require('state_hash')
-- Good until, issued at, nonce, moment and cost.
local NARROW, WIDE = '<ddc8dI4', '<ddc8dd'
-- How many receipts a script drops from either end, or passes over. Later ones go on from there.
local MOST_DROPPED = 256
local GAP, GAP_STEPS = '<I4I4', 6

local function list_of(limit)
    return state_hash.find(limit.hash, state_hash.list_id(limit.id), limit.call.now)
end

local function get(list, index)
    local entry = ring.get(list, index)
    state_hash.check(#entry == 36 or #entry == 40)
    local good_until, issued_at, nonce, moment, cost =
        struct.unpack(#entry == 36 and NARROW or WIDE, entry)
    state_hash.check(good_until <= list.expires_at and moment >= 0 and cost >= 0 and
                     cost <= (state_hash.is_extended(list.id) and LAST_TIME or MAX_COUNT))
    return {list = list, index = index, good_until = good_until, issued_at = issued_at,
            nonce = nonce, moment = moment, cost = cost, cancelled = nonce == NO_NONCE}
end

local function put(receipt, good_until, nonce)
    ring.put(receipt.list, receipt.index,
             struct.pack(receipt.cost > MAX_COUNT and WIDE or NARROW, good_until, receipt.issued_at,
                         nonce, receipt.moment, receipt.cost))
end

local function kept_until(limit, receipt)
    local can_settle = limit.settle_time > 0 and receipt.nonce ~= NO_NONCE
    return math.max(receipt.good_until,
                    can_settle and math.floor(receipt.moment) + limit.settle_time or 0)
end

local function is_kept(limit, list, index)
    return kept_until(limit, get(list, index)) > limit.call.now
end

local function drop_front(limit, list)
    for _ = 1, math.min(list.count, MOST_DROPPED) do
        if is_kept(limit, list, 0) then
            break
        end
        ring.drop_first(list, 1)
    end
end

local function append(limit, list, receipt)
    receipt.list, receipt.index = list, list.count
    put(receipt, receipt.good_until, receipt.nonce)
    list.expires_at = math.max(list.expires_at, kept_until(limit, receipt))
end

-- For the take that has just charged the limit at `moment`.
local function add(limit, moment)
    local list = list_of(limit)
    drop_front(limit, list)
    append(limit, list, {good_until = math.max(limit.state.expires_at, moment),
                         issued_at = limit.call.issued_at, nonce = limit.call.nonce,
                         moment = moment, cost = limit.cost})
end

local function index_of(list, position)
    local index = (position - list.head) % 2 ^ 32
    return index < 2 ^ 31 and math.min(index, list.count) or 0
end

-- The index of the gap's first entry, and of the first after it.
local function gap_of(list)
    local note = ring.get_note(list)
    if note == '' then
        return 0, 0
    end
    state_hash.check(#note == 8)
    local from, to = struct.unpack(GAP, note)
    from, to = index_of(list, from), index_of(list, to)
    state_hash.check(from <= to)
    return from, to
end

-- The call's own receipt, if that is kept and unspent.
local function find(limit)
    local list, call = list_of(limit), limit.call
    local from, to = gap_of(list)
    local function past_gap(index)
        return index >= from and index < to and to or index
    end
    local index = past_gap(ring.gallop(list, 0, function(_, tried)
        return get(list, past_gap(tried)).issued_at >= call.issued_at
    end))
    while index < list.count do
        local receipt = get(list, index)
        if receipt.issued_at ~= call.issued_at then
            break
        elseif receipt.nonce == call.nonce and kept_until(limit, receipt) > call.now then
            return receipt
        end
        index = past_gap(index + 1)
    end
    return nil
end

local function cancel(receipt)
    put(receipt, receipt.good_until, NO_NONCE)
end

local function spend(limit, receipt)
    local list = receipt.list
    put(receipt, 0, NO_NONCE)
    for _ = 1, math.min(list.count, MOST_DROPPED) do
        if is_kept(limit, list, list.count - 1) then
            break
        end
        list.count = list.count - 1
    end
end

-- Has to follow the spending of a receipt, once its index is no longer needed.
local function tidy(limit, spent)
    local list = spent.list
    local position = list.head + spent.index
    drop_front(limit, list)
    local from, to = gap_of(list)
    for _ = 1, position >= list.head and position < list.head + list.count and GAP_STEPS or 0 do
        if to < list.count and is_kept(limit, list, to) then
            if from < to then
                ring.put(list, from, ring.get(list, to))
                put(get(list, to), 0, NO_NONCE)
            end
            from = from + 1
        end
        to = math.min(to + 1, list.count)
    end
    if to == list.count then
        list.count, to = from, 0
    end
    ring.put_note(list, to == 0 and '' or
                        struct.pack(GAP, (list.head + from) % 2 ^ 32, (list.head + to) % 2 ^ 32))
end

-- Makes the receipts that were issued after this one stop being good `sooner`.
local function hasten_later(receipt, sooner)
    for index = receipt.index + 1, sooner > 0 and receipt.list.count - 1 or 0 do
        local later = get(receipt.list, index)
        put(later, math.max(later.good_until - sooner, 0), later.nonce)
    end
end

local function last_good(limit)
    local list = list_of(limit)
    for index = list.count - 1, math.max(list.count - MOST_DROPPED, 0), -1 do
        local receipt = get(list, index)
        if receipt.good_until > limit.call.now then
            return receipt
        end
    end
    return nil
end

return {list_of = list_of, get = get, kept_until = kept_until, append = append, add = add,
        find = find, cancel = cancel, spend = spend, tidy = tidy, hasten_later = hasten_later,
        last_good = last_good}
