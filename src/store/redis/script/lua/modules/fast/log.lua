-- A log on the fast path: no hit is booked or refunded, and few have lapsed. See hits.lua and
-- ring.lua for what it reads. It charges only if it is given `fields` to add its changes to.
--
-- Returns the wait, what is used, the time until that falls, and the state's expiry, count and
-- head; or nothing if the log is unusual.

return function(key, id, expires_at, count, head, now, cost, limit, period, fields)
    local HIT, TOTALS, POSITIONS, MOST_LAPSED = '<ddI4', 2 ^ 52, 2 ^ 32, 16
    local pack, unpack, call = struct.pack, struct.unpack, redis.call
    local first_at, used, total, added = now, 0, 0, cost
    if count > 0 then
        local last = call('HGET', key, id .. pack('<I4', (head + count - 1) % POSITIONS))
        if not last or #last ~= 20 or call('HGET', key, id) or call('HGET', key, 'litter') then
            return
        end
        local last_at, before, last_cost = unpack(HIT, last)
        if last_at > now or last_at + period ~= expires_at or last_cost + cost >= 2 ^ 32 then
            return
        end
        local lapsed, drops = 0, fields and fields.drops
        local base, first_cost
        while true do
            local field = id .. pack('<I4', (head + lapsed) % POSITIONS)
            local hit = lapsed + 1 == count and last or call('HGET', key, field)
            if not hit or #hit ~= 20 or lapsed > MOST_LAPSED then
                return
            end
            first_at, base, first_cost = unpack(HIT, hit)
            if first_at + period > now then
                break
            end
            lapsed, drops = lapsed + 1, drops or {}
            drops[#drops + 1] = field
        end
        total = (before + last_cost) % TOTALS
        used = (total - base) % TOTALS
        if not (first_at <= last_at and first_cost > 0 and used + cost - limit <= first_cost) then
            return
        elseif used + cost > limit or not fields then
            local more = first_at + period - now
            return used + cost > limit and more or 0, used, more, expires_at, count, head
        end
        count, head, fields.drops = count - lapsed, (head + lapsed) % POSITIONS, drops
        if last_at == now then
            count, total, added = count - 1, before, last_cost + cost
        end
    elseif not fields then
        return 0, 0, 0, 0, 0, 0
    end
    fields[#fields + 1] = id .. pack('<I4', (head + count) % POSITIONS)
    fields[#fields + 1] = pack(HIT, now, total, added)
    return 0, used + cost, first_at + period - now, now + period, count + 1, head
end
