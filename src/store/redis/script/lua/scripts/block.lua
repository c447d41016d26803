-- An operator's block. The step has one call, whose patience is the duration, or 0 to lift the
-- block. The record is the time that is left of it: afterwards, or until it was lifted.

local steps, block = require('steps'), require('block')

return steps.run(function(step)
    local call = step[1]
    local left = block.left(call.hash, call.now)
    if call.patience > 0 then
        left = block.impose(call.hash, call.patience, call.penalty, call.now)
    else
        block.lift(call.hash, call.now)
    end
    if call.hash.exists then
        steps.pass_maxmemory(step)
    end
    steps.save(step)
    return format('%d', left)
end)
