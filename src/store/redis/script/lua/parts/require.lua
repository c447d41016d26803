-- Redis runs all of a script on every call, and each function and table that it defines on the way
-- costs time. So the build wraps each module in a function, which runs only once it is required.

local modules

local function require(name)
    local module = modules[name]
    if type(module) == 'function' then
        module = module()
        modules[name] = module
    end
    return module
end

