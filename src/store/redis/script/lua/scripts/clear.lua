-- Forgets a key. KEYS are its counter, if that is to go as well, and its hash. The reply is "1" if
-- either held anything that counts, and "0" if not.

local _, found = require('state_hash').inspect(KEYS[#KEYS])
if #KEYS > 1 then
    local left = redis.call('PTTL', KEYS[1])
    found = found or left > 0 or left == -1
end
redis.call('UNLINK', unpack(KEYS))
return found and '1' or '0'
