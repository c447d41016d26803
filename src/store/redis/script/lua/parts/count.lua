-- The digits in a plain counter: false if there is none, and nil if the key holds anything else.
local function read_count(key)
    local text = redis.pcall('GET', key)
    if not text then
        return false
    elseif text.err then
        if not string.find(text.err, '^WRONGTYPE') then
            error(text)
        end
    elseif text == '0' or string.find(text, '^[1-9]%d*$') then
        return (#text < 10 or text + 0 <= 2147483647) and text or nil
    end
    return nil
end

