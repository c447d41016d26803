-- The short way for takes and peeks that each name one window counter and want no receipt.
--
-- KEYS   a counter for each call
-- ARGV   cost, limit less cost, period in ms, and "fixed", "renew" or "peek": for each call, or
--        once for all of them
-- Each record is the count and the milliseconds left, as they were before the take.

local function take(key, cost, room, period, mode)
    local count = require('count').read(key)
    if count == nil then
        return 'damaged counter'
    end
    local left = count and redis.call('PTTL', key) or 0
    if left == 0 then
        if mode ~= 'peek' then
            redis.call('SET', key, cost, 'PX', period)
        end
        return '0 0'
    end

    local fits = count + 0 <= room + 0
    local endless = left < 0
    if endless and not fits then
        return 'damaged counter'
    end
    if fits and mode ~= 'peek' then
        if mode == 'renew' and left > period + 0 then
            return 'again'
        end
        redis.call('INCRBY', key, cost)
        if endless or mode == 'renew' then
            redis.call('PEXPIRE', key, period)
        end
    end
    -- %d is much the faster, but holds only 32 bits on some servers.
    left = endless and period + 0 or left
    return string.format(left < 2 ^ 31 and '%s %d' or '%s %.0f', count, left)
end

local keys, args = KEYS, ARGV
if #keys == 1 then
    return take(keys[1], args[1], args[2], args[3], args[4])
end
local records = {}
for i = 1, #keys do
    local at = (i - 1) * 4 % #args
    records[i] = take(keys[i], args[at + 1], args[at + 2], args[at + 3], args[at + 4])
    if records[i] == 'again' then
        break
    end
end
return table.concat(records, ';')
