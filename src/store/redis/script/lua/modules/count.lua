-- The number in a counter: false if there is none, and nil if the key holds anything else.

return function(key)
    local text = redis.pcall('GET', key)
    if not text then
        return false
    elseif text.err then
        if not string.find(text.err, '^WRONGTYPE') then
            error(text)
        end
    elseif text == '0' or #text <= 10 and string.find(text, '^[1-9]%d*$') then
        return text + 0 <= MAX_COUNT and text + 0 or nil
    end
    return nil
end
