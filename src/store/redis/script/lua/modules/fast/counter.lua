-- The fast path for one call with one counter, whose key has no hash, and so no block or receipt.
-- Returns its record, or nil for anything unusual.

return function(job)
    local PEEKS, RENEWED_COUNTER = 1, 8
    local call = redis.call
    local manner, hash, at = struct.unpack('<xBHH', job, 4)
    local kind, cost, limit, _, period, key = struct.unpack('<BddddH', job, at + 8)
    key = KEYS[key]
    local count = require('count')(key)
    local left = count and call('PTTL', key) * 1000 or 0
    if count == nil or left < 0 or hash > 0 and call('EXISTS', KEYS[hash]) > 0 then
        return nil
    end
    count = left > 0 and count or 0
    if count + cost > limit or manner % 2 == PEEKS then
        return format('0 0 %d %d %d 0', count + cost > limit and left or 0, left, count)
    elseif left == 0 then
        left = period
        call('SET', key, format('%d', cost), 'PX', format('%d', period / 1000))
    else
        call('INCRBY', key, format('%d', cost))
        if kind == RENEWED_COUNTER then
            left = period
            call('PEXPIRE', key, format('%d', period / 1000))
        end
    end
    return format('0 0 0 %d %d 0', left, count + cost)
end
