-- The entries of a log or a ledger, by index from 0. Each is fetched at most once.

local function ring_get(ring, index, size)
    local position = ring.head + index
    local entry = ring.entries[position]
    if not entry then
        entry = redis.call('HGET', ring.key, entry_field(ring, position))
        check(entry and #entry == size)
        ring.entries[position] = entry
    end
    return entry
end

local function ring_put(ring, index, entry)
    ring.entries[ring.head + index], ring.changed[ring.head + index] = entry, entry
    ring.count = max(ring.count, index + 1)
end

-- The first index from `first` on that is past some bound: strides double, then halve.
local function gallop(ring, first, is_past)
    local low, high, stride = first, first, 1
    while high < ring.count and not is_past(high) do
        low, high, stride = high + 1, high + stride, stride * 2
    end
    high = min(high, ring.count)
    while low < high do
        local middle = math.floor((low + high) / 2)
        if is_past(middle) then
            high = middle
        else
            low = middle + 1
        end
    end
    return low
end
