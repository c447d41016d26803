-- One page of SCAN, for a connection that can only run scripts. It touches no key: KEYS only choose
-- the server. ARGV is what SCAN is given, and the reply is the next cursor and the names,
-- with ";" between them.

local page = redis.call('SCAN', unpack(ARGV))
local records = {page[1]}
for i, name in ipairs(page[2]) do
    records[i + 1] = require('escape')(name)
end
return table.concat(records, ';')
