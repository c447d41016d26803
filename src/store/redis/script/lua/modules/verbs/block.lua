-- An operator's block, or its lifting. The job has one call, whose patience is the duration. The
-- record is the time that is left of the block: afterwards, or until it was lifted.

local jobs, state_hash = require('job'), require('state_hash')

return function(job)
    jobs.open(job)
    local call = job[1]
    local left = state_hash.block_left(call.hash, call.now)
    if job.verb == 'b' then
        left = require('block').impose(call, call.patience)
    else
        call.hash.is_changed = true
        state_hash.forget(state_hash.find(call.hash, BLOCK_ID, call.now))
        state_hash.forget(state_hash.find(call.hash, OFFENCES_ID, call.now))
    end
    job.is_full = job.is_full and call.hash.exists
    jobs.save(job)
    return format('%d', left)
end
