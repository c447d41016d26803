-- The operator's orders, all in the hash KEYS[1], which expires with the last of them.
--
-- The client spreads them by name over the fields "1" to "1024". Each holds its orders as a reply
-- does, "END NAME VALUE;", so that a reader costs the server no work for each order. The field
-- "filled" has a "1" for each of those that is not empty, and "totals" has TOTALS.

local PARTS, PIECE_SIZE, MOST_ORDERS = 1024, 200000, 200000
-- How many orders there are, lapsed or not; a time before which none ends; and the latest end.
local TOTALS = '<ddd'
local key, call = KEYS[1], redis.call

local function get(field)
    return call('HGET', key, field)
end

-- ARGV is "read", the version that the client has, and the part to start at. The reply is the
-- version, and unless that is the client's, the time, the next part or 0, a ";" and some orders.
if ARGV[1] == 'read' then
    local version = get('version') or '0'
    if version == ARGV[2] then
        return version
    end
    local filled, parts, size = get('filled') or '', {}, 0
    local part = string.find(filled, '1', ARGV[3] + 0, true)
    while part and size < PIECE_SIZE do
        parts[#parts + 1] = get(format('%d', part)) or ''
        size, part = size + #parts[#parts], string.find(filled, '1', part + 1, true)
    end
    return version .. format(' %d %d;', server_time(), part or 0) .. table.concat(parts)
end

-- ARGV is "write" or "lengthen", the new version, the part, the name, the value and the duration.
-- The reply is what was left of the order before, or "full".
local own_part, name, duration, now = ARGV[3] + 0, ARGV[4], ARGV[6] + 0, server_time()
local filled = get('filled') or string.rep('0', PARTS)
local total, earliest, latest = struct.unpack(TOTALS, get('totals') or struct.pack(TOTALS, 0, 0, 0))

-- A part's orders but the lapsed and the named one; how many went; the named one's time left; and
-- the first end among the others.
local function sift(part, unwanted)
    local gone, left, first_end = 0, 0, LAST_TIME
    local text = get(format('%d', part)) or ''
    text = string.gsub(text, '(%d+) (%S*) [^;]*;', function(ends, its)
        ends = ends + 0
        if ends > now and its ~= unwanted then
            first_end = ends < first_end and ends or first_end
            return nil
        end
        gone, left = gone + 1, math.max(left, ends - now)
        return ''
    end)
    return text, gone, left, first_end
end

local function put(part, text)
    local mark = text == '' and '0' or '1'
    if string.sub(filled, part, part) ~= mark then
        filled = string.sub(filled, 1, part - 1) .. mark .. string.sub(filled, part + 1)
        call('HSET', key, 'filled', filled)
    end
    if text == '' then
        call('HDEL', key, format('%d', part))
    else
        call('HSET', key, format('%d', part), text)
    end
end

local function put_totals()
    call('HSET', key, 'totals', struct.pack(TOTALS, total, earliest, latest))
end

-- Drops lapsed orders from other parts until there is room for one more, and tells if there is.
local function make_room()
    local first_end = LAST_TIME
    for step = 1, earliest <= now and PARTS or 0 do
        local part = (own_part + step - 1) % PARTS + 1
        local text, gone, _, its_first_end = sift(part)
        if gone > 0 then
            put(part, text)
            total = total - gone
            return true
        end
        first_end = math.min(first_end, its_first_end)
    end
    if earliest <= now then
        earliest = first_end
        put_totals()
    end
    return false
end

local text, gone, left = sift(own_part, name)
if duration == 0 and left == 0 or ARGV[1] == 'lengthen' and duration > 0 and left > duration then
    return format('%d', left)
end
-- An operator has to be able to act on the flood that has filled the server.
require('state_hash').pass_maxmemory(key)
total = total - gone
if duration > 0 then
    if total >= MOST_ORDERS and not make_room() then
        return 'full'
    end
    text = text .. format('%d ', now + duration) .. name .. ' ' .. ARGV[5] .. ';'
    total, earliest = total + 1, math.min(earliest, now + duration)
    latest = math.max(latest, now + duration)
end
if total == 0 then
    call('UNLINK', key)
else
    put(own_part, text)
    put_totals()
    call('HSET', key, 'version', ARGV[2])
    expire(key, latest)
end
return format('%d', left)
