-- Runs the jobs that script/request.c writes, one to an argument. The reply has a record for each,
-- with ";" between them.
--
-- modules/job.lua can do any job. This file is the fast path beside it, for takes and peeks under
-- windows, buckets and logs, with one hash to a call and no receipt, booking or force. It makes no
-- table for them. On meeting anything unusual, such as an offence, damage or a state of an earlier
-- format, it changes nothing and leaves the job to job.lua. A function pays for each outer name
-- that it uses, so this one spells out the formats and sizes of the other files.

-- Does the call at `start` and those after it, and writes nothing until all of them have accepted.
-- Returns their record; false if it has to be run again without `charging`; or nil.
local function take_fast(job, start, now, charging, held)
    local pack, unpack, call = struct.pack, struct.unpack, redis.call
    local RENEW, CALENDAR, BUCKET, PEEKS, PENALIZES, ASKS = 2, 3, 4, 1, 2, 8
    local limit_count, manner, key, at = unpack('<BBHH', job, start)
    key = KEYS[key]
    local list = redis.pcall('HGET', key, 'states')
    if list then
        local written_at = #list % 24 == 8 and unpack('<d', list)
        if not (written_at and written_at >= 0 and written_at <= now) then
            return nil
        end
    elseif call('EXISTS', key) == 0 then
        list = ''
    end
    if not list or held and held[key] then
        return nil
    end

    local charges = charging and manner % 2 ~= PEEKS
    local found, refused, old_expiry, new_expiry = 8, false, 0, 0
    local record, states -- so far, as if the key were not blocked
    local fields -- what logs add to the hash, with what they drop from it in `drops`
    for _ = 1, limit_count do
        local id, kind, cost, limit, capacity, period, bare
        id, kind, cost, limit, capacity, period, bare, at = unpack('<c8BddddHH', job, at)
        local expires_at, first, second = 0, 0, 0
        for place = 9, #list, 24 do
            local listed, its_expiry, its_first, its_second = unpack('<c8dI4I4', list, place)
            if listed == id then
                if not (its_expiry > 0 and its_expiry < 2 ^ 54 and its_first < 2 ^ 31) or
                    kind == BUCKET and its_second >= its_first or
                    kind > BUCKET and (its_expiry <= now or its_first == 0) then
                    return nil
                elseif its_expiry > now then
                    expires_at, first, second = its_expiry, its_first, its_second
                end
                found = found + 24
                break
            end
        end

        local expired_at, wait, used, more = expires_at
        if kind < BUCKET then
            used, more = first + second * 2 ^ 31, 0
            wait = used + cost > limit and expires_at - now or 0
            if expires_at == 0 and bare > 0 and
                (not KEYS[bare] or call('PTTL', KEYS[bare]) > 0) then
                return nil
            elseif charges and wait == 0 then
                if expires_at == 0 or kind == RENEW then
                    expires_at = kind ~= CALENDAR and now + period or
                                 require('next_start')(job, at, now)
                end
                used = used + cost
                first = used % 2 ^ 31
                second = (used - first) / 2 ^ 31
            end
        elseif kind == BUCKET then
            local bucket = require('bucket_arithmetic')
            wait = bucket.wait(expires_at, first, second, now, cost, capacity, period)
            if charges and wait == 0 then
                expires_at, first, second =
                    bucket.charge(expires_at, first, second, now, cost, limit, period)
            end
            used, more = first, second
        else
            fields = charges and (fields or {'states', ''})
            wait, used, more, expires_at, first, second =
                require('fast/log')(key, id, expires_at, first, second, now, cost, limit, period,
                                    fields)
        end
        if not expires_at or expires_at < expired_at then
            return nil
        elseif wait > 0 then
            if charging and (start > 4 or record) then
                return false
            end
            refused, charging, charges = true, false, false
        end
        old_expiry = expired_at > old_expiry and expired_at or old_expiry
        new_expiry = expires_at > new_expiry and expires_at or new_expiry
        local left = expires_at > 0 and expires_at - now or 0
        record = record and record .. format('%d %d %d %d ', wait, left, used, more) or
                 wait + more == 0 and format('0 0 0 %d %d 0 ', left, used) or
                 format('0 0 %d %d %d %d ', wait, left, used, more)
        states = states and states .. pack('<c8dI4I4', id, expires_at, first, second) or
                 pack('<dc8dI4I4', now, id, expires_at, first, second)
    end

    local others, other_expiry, blocked = '', 0, 0
    if found < #list then
        others, other_expiry, blocked = require('fast/others')(list, states, job, now)
    end
    if not others or manner >= ASKS and found == 8 or
        refused and blocked == 0 and manner % 4 >= PENALIZES then
        return nil
    elseif blocked > 0 and charging then
        return false
    end
    local rest = ''
    if at < #job then
        rest = take_fast(job, at, now, charging, held)
        if not rest then
            return rest
        end
    end
    if charges then
        states = states .. others
        if fields then
            fields[2] = states
            call('HSET', key, _G.unpack(fields))
            if fields.drops then
                call('HDEL', key, _G.unpack(fields.drops))
            end
        else
            call('HSET', key, 'states', states)
        end
        if new_expiry > old_expiry and new_expiry > other_expiry then
            expire(key, new_expiry)
        end
    end
    return (blocked == 0 and record or format('%d', blocked) .. string.sub(record, 2)) .. rest
end

local FAST, FAST_COUNTER = 1, 2 -- a job's first byte
local jobs, now = ARGV, nil
local held -- the keys of jobs that the client has to send again
local records = #jobs > 1 and {}
for i = 1, #jobs do
    local job = jobs[i]
    local path, record, failure = string.byte(job), nil, nil
    if path == FAST then
        now = now or server_time()
        record = take_fast(job, 4, now, true, held)
        if record == false then
            record = take_fast(job, 4, now, false, held)
        end
    elseif path == FAST_COUNTER and not held then
        record = require('fast/counter')(job)
    end
    if not record then
        now = now or server_time()
        record, held, failure = require('job').run(job, now, held)
    end
    if failure then
        return redis.error_reply(failure)
    elseif not records then
        return record
    end
    records[i] = record
end
return table.concat(records, ';')
