-- Tells the server that KEYS lead to from any other, and changes nothing. Where INFO is not
-- allowed, an address in the server's memory serves: it differs from process to process.

local info = redis.pcall('INFO', 'server')
return type(info) == 'string' and string.match(info, 'run_id:(%x+)') or tostring(redis)
