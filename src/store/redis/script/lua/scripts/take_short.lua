-- The short way for takes and peeks under windows and buckets that lie in one hash, with no
-- receipt, booking or force. It builds no table for them. Whatever is out of the ordinary, such as
-- an offence, damage or a ring to remove, is left to take.lua by the record "again".
--
-- KEYS   a hash for each call
-- ARGV   for each call a byte that is PEEK, PENALIZES or 0, and then a LIMIT for each limit
-- The records are those of take.lua.

local PEEK, PENALIZES = 1, 2
-- Its arithmetic, its state's id, renews, cost, limit, capacity and period.
local LIMIT = '<sc8Bdddd'
local pack, unpack = struct.pack, struct.unpack

-- Judges each limit against the list of states, and charges it if told to. Returns the figures,
-- whether any limit refuses, the limits' states, how many bytes of the list those were, and their
-- latest expiry before and after. Returns nil for "again".
local function consult(list, request, now, charging)
    local figures, refused, states, found, old_expiry, new_expiry = '', false, '', 0, 0, 0
    local from = 2
    while from < #request do
        local name, id, renews, cost, limit, capacity, period
        name, id, renews, cost, limit, capacity, period, from = unpack(LIMIT, request, from)
        local arithmetic, expires_at, first, second = require(name), 0, 0, 0
        for at = 9, #list, STATE_SIZE do
            local listed, its_expiry, its_first, its_second = unpack(STATE, list, at)
            if listed == id then
                if not (its_expiry > 0 and its_expiry < LAST_TIME and its_first <= MAX_COUNT and
                        its_first - its_second >= arithmetic.least_gap) then
                    return nil
                elseif its_expiry > now then
                    expires_at, first, second = its_expiry, its_first, its_second
                end
                found = found + STATE_SIZE
                break
            end
        end

        local wait = arithmetic.wait(expires_at, first, second, now, cost, capacity, period)
        refused = refused or wait > 0
        if charging and not refused then
            local expired_at = expires_at
            expires_at, first, second =
                arithmetic.charge(expires_at, first, second, now, cost, limit, period, renews > 0)
            if expires_at < expired_at then
                return nil
            end
            old_expiry = expired_at > old_expiry and expired_at or old_expiry
            new_expiry = expires_at > new_expiry and expires_at or new_expiry
            figures = figures .. format('0 %d %d %d ', expires_at - now, first, second)
        elseif not charging then
            figures = figures .. format('%d %d %d %d ', wait,
                                        expires_at > 0 and expires_at - now or 0, first, second)
        end
        states = states .. pack(STATE, id, expires_at, first, second)
    end
    return figures, refused, states, found, old_expiry, new_expiry
end

-- The live states of the list that are not among `own`, their latest expiry, and the time that is
-- left of a block. Returns nil for "again".
local function carry_others(list, own, now)
    local others, expiry, blocked = '', 0, 0
    for at = 9, #list, STATE_SIZE do
        local id, expires_at = unpack(STATE, list, at)
        local is_own = false
        for own_at = 1, #own, STATE_SIZE do
            is_own = is_own or unpack('c8', own, own_at) == id
        end
        if not is_own and expires_at > now and expires_at < LAST_TIME then
            others = others .. string.sub(list, at, at + STATE_SIZE - 1)
            expiry = math.max(expiry, expires_at)
            blocked = id == BLOCK_ID and expires_at - now or blocked
        elseif not is_own and not (expires_at <= now and string.find(id, '^[wb]')) then
            return nil
        end
    end
    return others, expiry, blocked
end

local now, records = server_time(), #KEYS > 1 and {}
for i = 1, #KEYS do
    local key, request = KEYS[i], ARGV[i]
    local manner = string.byte(request)
    local list = redis.pcall('HGET', key, 'states')
    local ordinary
    if list then
        local written_at = #list % STATE_SIZE == 8 and unpack('<d', list)
        ordinary = written_at and written_at >= 0 and written_at <= now
    else
        list, ordinary = '', redis.call('EXISTS', key) == 0
    end

    local figures, refused, states, found, old_expiry, new_expiry
    local others, other_expiry, blocked = '', 0, 0
    if ordinary then
        figures, refused, states, found, old_expiry, new_expiry =
            consult(list, request, now, manner ~= PEEK)
    end
    if figures and found + 8 < #list then
        others, other_expiry, blocked = carry_others(list, states, now)
    end

    local record
    if not figures or not others or refused and blocked == 0 and manner == PENALIZES then
        record = 'again'
    elseif refused or blocked > 0 or manner == PEEK then
        record = format('%d 0 ', blocked) ..
                 (manner == PEEK and figures or consult(list, request, now, false))
    else
        redis.call('HSET', key, 'states', pack('<d', now) .. states .. others)
        if new_expiry > old_expiry and new_expiry > other_expiry then
            expire(key, new_expiry)
        end
        record = '0 0 ' .. figures
    end
    if not records then
        return record
    end
    records[i] = record
    if record == 'again' then
        break
    end
end
return table.concat(records, ';')
