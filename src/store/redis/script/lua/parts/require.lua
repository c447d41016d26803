-- Redis runs all of a script on every call, and each function and table that it makes on the way
-- costs time. So the build turns each module into a branch of define(), which runs only once the
-- module is required.

local define, modules

local function require(name)
    modules = modules or {}
    local module = modules[name]
    if not module then
        module = define(name)
        modules[name] = module
    end
    return module
end

