-- Leases, all in the one entry of a ring: the sum of their costs, and then each lease in the order
-- of their ends. A lease is its own receipt.

local pack, unpack, sub = struct.pack, struct.unpack, string.sub
local ring, check = require('ring'), require('state_hash').check
local LEASE, LEASE_SIZE = '<ddc8I4', 28 -- its end, its receipt's time and nonce, and its cost

-- The sum of the costs that are held, and the leases that hold them.
local function read(limit)
    if limit.state.count == 0 then
        return 0, ''
    end
    local entry = ring.get(limit.state, 0)
    check(#entry > 8 and #entry % LEASE_SIZE == 8)
    local used, at = unpack('<d', entry)
    while true do
        local ends_at, _, _, cost, next_lease = unpack(LEASE, entry, at)
        if ends_at > limit.now then
            check(used > 0 and used < LAST_TIME and ends_at <= limit.state.expires_at)
            return used, sub(entry, at)
        end
        check(next_lease < #entry)
        used, at = used - cost, next_lease
    end
end

local function write(limit, used, leases)
    if leases == '' then
        return require('state_hash').forget(limit.state)
    end
    local last_end = unpack('<d', leases, #leases + 1 - LEASE_SIZE)
    check(last_end > 0 and last_end < LAST_TIME)
    ring.put(limit.state, 0, pack('<d', used) .. leases)
    limit.state.expires_at = last_end
end

local function insert(leases, ends_at, call, cost)
    local before = #leases
    while before > 0 and unpack('<d', leases, before + 1 - LEASE_SIZE) > ends_at do
        before = before - LEASE_SIZE
    end
    return sub(leases, 1, before) .. pack(LEASE, ends_at, call.issued_at, call.nonce, cost) ..
           sub(leases, before + 1)
end

-- The other leases, and the end and cost of the call's own; nil if it has none.
local function remove(leases, call)
    local found = string.find(leases, pack('<dc8', call.issued_at, call.nonce), 1, true)
    if not found or found % LEASE_SIZE ~= 9 then
        return nil
    end
    local ends_at, _, _, cost, next_lease = unpack(LEASE, leases, found - 8)
    return sub(leases, 1, found - 9) .. sub(leases, next_lease), ends_at, cost
end

local function judge(limit, cost, now)
    local used, leases = read(limit)
    if used == 0 then
        return 0, 0, 0, 0
    end
    local fits_at, excess, at = now, used + cost - limit.limit, 1
    while excess > 0 and at < #leases do
        local ends_at, _, _, held, next_lease = unpack(LEASE, leases, at)
        check(ends_at >= fits_at and ends_at <= limit.state.expires_at)
        fits_at, excess, at = ends_at, excess - held, next_lease
    end
    return fits_at - now, limit.state.expires_at - now, used, unpack('<d', leases) - now
end

local function charge(limit, cost, at)
    local used, leases = read(limit)
    write(limit, used + cost, insert(leases, at + limit.period, limit.call, cost))
    return at
end

local function release(limit)
    local used, leases = read(limit)
    local others, _, cost = remove(leases, limit.call)
    if others then
        write(limit, used - cost, others)
    end
    return others ~= nil
end

local function extend(limit)
    local used, leases = read(limit)
    local others, ends_at, cost = remove(leases, limit.call)
    if others then
        write(limit, used,
              insert(others, math.max(ends_at, limit.now + limit.period), limit.call, cost))
    end
    return others ~= nil
end

return {judge = judge, charge = charge, release = release, extend = extend}
