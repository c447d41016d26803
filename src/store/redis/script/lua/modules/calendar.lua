-- Redis knows no calendar and no time zone, so a calendar's limit ends with four times from the
-- client: one just past, and the three starts of periods that follow it.

return {
    -- The first start after `time`, or false if the client's times do not reach that far.
    next_start = function(job, limit_end, time)
        local from, first, second, third = struct.unpack('<dddd', job, limit_end - 32)
        return time >= from and
               (time < first and first or time < second and second or time < third and third)
    end,
}
