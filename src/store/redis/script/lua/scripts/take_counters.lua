-- The short way for takes and peeks that each name one plain counter and want no receipt.
--
-- KEYS   a counter for each call
-- ARGV   cost, limit less cost, period in ms, and "fixed", "renew" or "peek": for each call, or
--        once for all of them
-- Each record is the count and the milliseconds left, as they were before the take.

local keys, args, call = KEYS, ARGV, redis.call
local records = #keys > 1 and {}
for i = 1, #keys do
    local key, at = keys[i], (i - 1) * 4 % #args
    local cost, room, period, mode = args[at + 1], args[at + 2], args[at + 3], args[at + 4]
    local count = read_count(key)
    local left = count and call('PTTL', key) or 0
    local fits = left ~= 0 and count + 0 <= room + 0
    local record
    if count == nil or left < 0 and not fits then
        record = 'damaged counter'
    elseif left == 0 then
        if mode ~= 'peek' then
            call('SET', key, cost, 'PX', period)
        end
        record = '0 0'
    elseif fits and mode == 'renew' and left > period + 0 then
        -- The close would move earlier, which has to void the counter's receipts.
        record = 'again'
    else
        if fits and mode ~= 'peek' then
            call('INCRBY', key, cost)
            if left < 0 or mode == 'renew' then
                call('PEXPIRE', key, period)
            end
        end
        -- %d is much the faster, but holds only 32 bits on some servers.
        left = left < 0 and period + 0 or left
        record = string.format(left < 2 ^ 31 and '%s %d' or '%s %.0f', count, left)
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
