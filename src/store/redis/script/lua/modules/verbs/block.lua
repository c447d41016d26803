-- An operator's block, or its lifting. The job has one call, whose patience is the duration. The
-- record is the time that is left of the block: afterwards, or until it was lifted.

local jobs, block = require('job'), require('block')

return function(job)
    jobs.open(job)
    local call = job[1]
    local left = block.left(call.hash, call.now)
    if job.verb == 'b' then
        left = block.impose(call.hash, call.patience, call.penalty, call.now)
    else
        block.lift(call.hash, call.now)
    end
    job.is_full = job.is_full and call.hash.exists
    jobs.save(job)
    return format('%d', left)
end
