-- Redis knows no calendar and no time zone, so a calendar's limit ends with four times from the
-- client: one just past, and the three starts of periods that follow it. Returns the first start
-- after `time`, or false if those do not reach that far.

return function(job, limit_end, time)
    local from, first, second, third = struct.unpack('<dddd', job, limit_end - 32)
    return time >= from and
           (time < first and first or time < second and second or time < third and third)
end
