-- The receipts of a limit's state, in the order of issue.
--
-- One is kept while it is good, and until its limit's `settle_time` after its moment. A spent one
-- has no nonce and is not good. A cancelled one has no nonce, but is good: its refund is to come.

local ring, state_hash = require('ring'), require('state_hash')
-- Good until, issued at, nonce, moment and cost.
local NARROW, WIDE = '<ddc8dI4', '<ddc8dd'
local NO_NONCE = '\0\0\0\0\0\0\0\0'
-- How many receipts a script drops from either end, or passes over. Later ones go on from there.
local MOST_DROPPED = 256

local function list_of(limit)
    local id = string.upper(string.sub(limit.id, 1, 1)) .. string.sub(limit.id, 2)
    return state_hash.find(limit.hash, id, limit.call.now)
end

local function get(limit, list, index)
    local format, entry = limit.kind.wide_receipts and WIDE or NARROW, ring.get(list, index)
    state_hash.check(#entry == struct.size(format))
    local good_until, issued_at, nonce, moment, cost = struct.unpack(format, entry)
    state_hash.check(good_until <= list.expires_at and moment >= 0 and cost >= 0 and
                     cost <= (format == WIDE and LAST_TIME or MAX_COUNT))
    return {list = list, index = index, good_until = good_until, issued_at = issued_at,
            nonce = nonce, moment = moment, cost = cost, cancelled = nonce == NO_NONCE}
end

local function put(limit, receipt, good_until, nonce)
    ring.put(receipt.list, receipt.index,
             struct.pack(limit.kind.wide_receipts and WIDE or NARROW, good_until,
                         receipt.issued_at, nonce, receipt.moment, receipt.cost))
end

local function kept_until(limit, receipt)
    local can_settle = limit.settle_time > 0 and receipt.nonce ~= NO_NONCE
    return math.max(receipt.good_until,
                    can_settle and math.floor(receipt.moment) + limit.settle_time or 0)
end

local function is_kept(limit, list, index)
    return kept_until(limit, get(limit, list, index)) > limit.call.now
end

local function void(limit)
    state_hash.forget(list_of(limit))
end

-- For the take that has just charged the limit at `moment`.
local function add(limit, moment)
    local list = list_of(limit)
    for _ = 1, math.min(list.count, MOST_DROPPED) do
        if is_kept(limit, list, 0) then
            break
        end
        ring.drop_first(list, 1)
    end
    local receipt = {list = list, index = list.count, issued_at = limit.call.issued_at,
                     good_until = math.max(limit.state.expires_at, moment),
                     nonce = limit.call.nonce, moment = moment, cost = limit.cost}
    put(limit, receipt, receipt.good_until, receipt.nonce)
    list.expires_at = math.max(list.expires_at, kept_until(limit, receipt))
end

-- The call's own receipt, if that is kept and unspent.
local function find(limit)
    local list, call = list_of(limit), limit.call
    local first = ring.gallop(list, 0, function(_, index)
        return get(limit, list, index).issued_at >= call.issued_at
    end)
    for index = first, list.count - 1 do
        local receipt = get(limit, list, index)
        if receipt.issued_at ~= call.issued_at then
            break
        elseif receipt.nonce == call.nonce and kept_until(limit, receipt) > call.now then
            return receipt
        end
    end
    return nil
end

local function cancel(limit, receipt)
    put(limit, receipt, receipt.good_until, NO_NONCE)
end

local function spend(limit, receipt)
    local list = receipt.list
    put(limit, receipt, 0, NO_NONCE)
    for _ = 1, math.min(list.count, MOST_DROPPED) do
        if is_kept(limit, list, list.count - 1) then
            break
        end
        list.count = list.count - 1
    end
end

-- Makes the receipts that were issued after this one stop being good `sooner`.
local function hasten_later(limit, receipt, sooner)
    for index = receipt.index + 1, sooner > 0 and receipt.list.count - 1 or 0 do
        local later = get(limit, receipt.list, index)
        put(limit, later, math.max(later.good_until - sooner, 0), later.nonce)
    end
end

local function last_good(limit)
    local list = list_of(limit)
    for index = list.count - 1, math.max(list.count - MOST_DROPPED, 0), -1 do
        local receipt = get(limit, list, index)
        if receipt.good_until > limit.call.now then
            return receipt
        end
    end
    return nil
end

return {void = void, add = add, find = find, cancel = cancel, spend = spend,
        hasten_later = hasten_later, last_good = last_good}
