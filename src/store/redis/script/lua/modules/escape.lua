-- Puts percent signs for the bytes that a reply cannot hold.

local ESCAPES = {['\0'] = '%00', ['%'] = '%25', [';'] = '%3B'}

return function(text)
    return (string.gsub(text, '[%z%%;]', ESCAPES))
end
