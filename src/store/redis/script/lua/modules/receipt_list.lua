-- A state's receipts that may still be given back, in the order of issue, as in local/ledger.c.

local RECEIPT, RECEIPT_SIZE = '<ddc8dI4', 36 -- good until, issued at, nonce, moment and cost

local function find_ledger(limit, now)
    return find_state(limit.side, string.upper(limit.kind) .. string.sub(limit.id, 2), now)
end

local function receipt(ledger, index)
    local good_until, issued_at, nonce, moment, cost =
        unpack_from(RECEIPT, ring_get(ledger, index, RECEIPT_SIZE))
    check(good_until <= ledger.expires_at and moment >= 0 and cost > 0 and cost <= MAX_COUNT)
    return good_until, issued_at, nonce, moment, cost
end
