-- The states that a take on the fast path carries along: the live ones of the list that are not in
-- the list `own`. Returns them, their latest expiry, and the time that is left of a block; or nil
-- if any is unusual.

return function(list, own, job, now)
    local others, expiry, blocked = '', 0, 0
    for at = 9, #list, STATE_SIZE do
        local id, expires_at = struct.unpack('<c8d', list, at)
        local is_own = false
        for own_at = 9, #own, STATE_SIZE do
            is_own = is_own or struct.unpack('c8', own, own_at) == id
        end
        if not is_own and expires_at > now and expires_at < LAST_TIME then
            if string.find(id, '^[wWV]') or string.byte(id, 8) >= 64 or
                string.find(job, id, 1, true) then
                return nil -- a limit may have to take it over
            end
            others = others .. string.sub(list, at, at + STATE_SIZE - 1)
            expiry = math.max(expiry, expires_at)
            blocked = id == BLOCK_ID and expires_at - now or blocked
        elseif not is_own and not (expires_at <= now and string.find(id, '^[fbxoM]')) then
            return nil
        end
    end
    return others, expiry, blocked
end
