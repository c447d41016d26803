-- Forgets a key, or only inspects it. The job has one call, with one limit if the key has a bare
-- name: a counter if that is ours to delete.
--
-- The record is "1" if the key held anything that counts, and "0" if not. After an inspection the
-- time left of its block follows.

local state_hash = require('state_hash')

return function(job)
    local call, now = job[1], job.now
    local hash, found = state_hash.inspect(call.key, now)
    if job.verb == 'i' then
        return format('%d %d', found and 1 or 0,
                      hash and state_hash.block_left(hash, math.max(now, hash.written_at)) or 0)
    elseif call.asks then
        error('ask', 0)
    end
    local limit, count, closes_at = call[1], nil, nil
    if limit and limit.counter_key then
        local left = redis.call('PTTL', limit.counter_key)
        found = found or left > 0 or left == -1
        redis.call('UNLINK', limit.counter_key)
    elseif limit and limit.bare > 0 then
        count, closes_at = require('former').read_bare(limit, now, LAST_TIME)
        found = found or count and not (hash and state_hash.bare_mark(hash, now).expires_at > 0)
    end
    redis.call('UNLINK', call.key)
    if count then
        hash = state_hash.open(call.key)
        state_hash.bare_mark(hash, now).expires_at = closes_at
        state_hash.save(hash, now)
    end
    return found and '1' or '0'
end
