-- One page of a walk over the hashes whose names fit a pattern. KEYS only choose the server.
--
-- ARGV   the cursor, the pattern, "live", "blocked" or "clear", and the room for the reply
-- The reply is the next cursor, and then "BLOCKED NAME" for each hash that is live or is blocked,
-- with ";" between them and percent signs for the bytes that a reply cannot hold. After a clear the
-- names are left out. If all that would not fit, it is "room" and the room that it takes.

local state_hash = require('state_hash')
local wanted, now = ARGV[3], server_time()
local page = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', '256')

local function escape(byte)
    return string.format('%%%02X', string.byte(byte))
end

local records = {page[1]}
for _, name in ipairs(page[2]) do
    local hash, live = state_hash.inspect(name, now)
    if wanted == 'clear' then
        records[#records + 1] = redis.call('UNLINK', name) == 1 and live and '' or nil
    else
        local blocked = hash and require('block').left(hash, math.max(now, hash.written_at)) or 0
        if blocked > 0 or live and wanted == 'live' then
            records[#records + 1] = format('%d ', blocked) ..
                                    string.gsub(name, '[%z;%%]', escape)
        end
    end
end
local reply = table.concat(records, ';')
return #reply < ARGV[4] + 0 and reply or 'room ' .. #reply + 1
