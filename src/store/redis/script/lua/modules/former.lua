-- Takes over what formats 1 and 2 kept for a limit, when the limit first meets it.
--
-- Their windows have the tag "w". Their quotas and leases borrow the tags "b" and "l", and set a
-- bit above the lane. A key's only rule had a lane without a period, and if it was a window, a
-- count under the key's bare name. That name may be an application's, or a live counter's, so it is
-- only ever copied, and the hash notes that it has been.

local state_hash, ring = require('state_hash'), require('ring')
local ASK, GIVEN = 65535, 65534 -- in place of a bare name's place in KEYS
local COUNTER_RECEIPTS_ID = 'C\0\0\0\0\0\0\0'
local NEW_TAGS, BORROWED_TAGS = {w = 'f', W = 'F'}, {b = 'f', B = 'F', l = 'h'}

local function present_id(state)
    local id, tag = state.id, state.tag
    if state_hash.is_borrowed(id) then
        return (BORROWED_TAGS[tag] or tag) .. string.sub(id, 2, 7) ..
               string.char(string.byte(id, 8) - 64)
    end
    return (NEW_TAGS[tag] or tag) .. string.sub(id, 2)
end

-- The count under the limit's bare name and its close, if that comes within `most_left`.
local function read_bare(limit, now, most_left)
    local key, count, closes_at = KEYS[limit.bare], nil, nil
    if limit.bare == ASK then
        error('ask', 0)
    elseif limit.bare == GIVEN then
        count, closes_at = struct.unpack('<dd', limit.call.job.packed, limit.limit_end - 16)
    else
        closes_at = redis.call('PEXPIRETIME', key) * 1000
    end
    if closes_at > now and closes_at - now <= most_left and closes_at < LAST_TIME then
        return count or require('count')(key), closes_at
    end
    return nil
end

local function by_time(a, b)
    return a.at < b.at or a.at == b.at and a.rank < b.rank
end

-- Each of these adds an old state to the limit's own, which may be empty.
local add = {}

function add.f(own, old)
    local window = require('kinds/window')
    local count = old.tag == 'b' and (old.first - 2 ^ 30) * 2 ^ 30 + old.second or
                  window.count_of(old)
    state_hash.check(count >= 0)
    window.set_count(own, window.count_of(own) + count)
end

function add.b(own, old, now)
    if own.expires_at == 0 then
        own.first, own.second = old.first, old.second
    else
        own.expires_at = math.min(own.expires_at +
                                  math.ceil((old.expires_at - now) * (old.first / own.first)),
                                  now + MAX_COUNT * 1000000)
    end
end

function add.h(own, old)
    ring.put(own, 0, ring.get(old, 0))
end

function add.l(own, old)
    local hits, all = require('hits'), {}
    for _, state in ipairs({old, own}) do
        for index = 0, state.count - 1 do
            local at, before, through = hits.get(state, index)
            all[#all + 1] = {at = at, rank = #all, cost = hits.between(before, through)}
        end
    end
    if own.count > 0 then
        table.sort(all, by_time)
    end
    ring.empty(own)
    own.expires_at = math.max(own.expires_at, old.expires_at)
    for _, hit in ipairs(all) do
        if hit.cost > 0 then
            hits.add(own, hit.at, hit.cost)
        end
    end
end

-- Makes one list of the limit's receipts and those in `lists`. Those of a window that closed at one
-- of `closes` are now of the limit's.
local function join_receipts(limit, lists, closes)
    local receipt_list, all = require('receipt_list'), {}
    lists[#lists + 1] = receipt_list.list_of(limit)
    for _, list in ipairs(lists) do
        for index = 0, list.count - 1 do
            local receipt = receipt_list.get(list, index)
            if receipt_list.kept_until(limit, receipt) > limit.now then
                receipt.at, receipt.rank = receipt.issued_at, #all
                all[#all + 1] = receipt
            end
        end
    end
    table.sort(all, by_time)
    for _, list in ipairs(lists) do
        if list.id ~= COUNTER_RECEIPTS_ID then
            state_hash.forget(list)
        end
    end
    for _, receipt in ipairs(all) do
        if limit.state.tag == 'f' and closes[receipt.good_until] then
            receipt.good_until = limit.state.expires_at
        end
        receipt_list.append(limit, lists[#lists], receipt)
    end
end

-- Not counting the time until a log's last booking.
local function time_left(state, now)
    return state.expires_at -
           math.max(now, state.tag == 'l' and require('hits').get(state, state.count - 1) or 0)
end

local function adopt(limit)
    local hash, own, now = limit.hash, limit.state, limit.now
    local former_id, most_left = '', 0
    if limit.former ~= '' then
        former_id, most_left = struct.unpack('<c8d', limit.former)
    end
    local olds, lists = {}, {}
    if limit.bare > 0 and own.expires_at == 0 and
        state_hash.bare_mark(hash, now).expires_at == 0 then
        local count, closes_at = read_bare(limit, now, most_left)
        if count then
            olds[1] = {first = count, second = 0, expires_at = closes_at}
            lists[1] = state_hash.find(hash, COUNTER_RECEIPTS_ID, now)
            state_hash.bare_mark(hash, now).expires_at = closes_at
        end
    end

    -- Receipts can outlive their state. Those of one that does not fit stay with it.
    local list_id, former_list_id = state_hash.list_id(limit.id), state_hash.list_id(former_id)
    for _, state in ipairs(hash) do
        local id = state ~= own and state.expires_at > now and present_id(state)
        if id == limit.id or id == former_id and time_left(state, now) <= most_left then
            olds[#olds + 1] = state
        elseif id == former_id then
            former_list_id = ''
        end
    end
    for _, state in ipairs(hash) do
        local id = state.id ~= list_id and state.expires_at > now and present_id(state)
        lists[#lists + 1] = (id == list_id or id == former_list_id) and state or nil
    end
    if #olds + #lists == 0 then
        return
    end

    local closes = {[own.expires_at] = own.expires_at > 0}
    for _, old in ipairs(olds) do
        closes[old.expires_at] = true
        add[own.tag](own, old, now)
        own.expires_at = math.max(own.expires_at, old.expires_at)
        state_hash.forget(old)
    end
    if own.tag ~= 'h' then
        join_receipts(limit, lists, closes)
    end
    hash.is_changed = hash.is_changed or not limit.call.peek
end

return {read_bare = read_bare, adopt = adopt}
