-- Where the periods of a calendar rule end, as in algorithm/calendar.c. Days and months are counted
-- from the start of 1970.

local floor = math.floor
local DAY = 86400 * 1000000
local WEEK, MONTH = 7 * DAY, 31 * DAY
local FIRST_MONDAY = 4

local function first_day_of(month)
    -- In years that start in March the leap day comes last, and every five months have 153 days.
    local year, later = floor((month - 2) / 12) + 1970, (month - 2) % 12
    local leap_days = floor(year / 4) - floor(year / 100) + floor(year / 400)
    return 365 * year + leap_days + floor((153 * later + 2) / 5) - 719468
end

local function month_of(day)
    local month = floor(day / 30.436875) + 1
    while first_day_of(month) > day do
        month = month - 1
    end
    return month
end

local function multiple_above(value, step)
    local rest = math.fmod(value, step)
    return value - rest + (rest >= 0 and step or 0)
end

-- Both times are in the rule's own zone.
local function next_local_start(period, from_day, time)
    if period <= WEEK then
        local origin = (from_day > 0 and from_day or FIRST_MONDAY) * DAY
        return origin + multiple_above(time - origin, period)
    end
    local from_month, stride = month_of(from_day), period == MONTH and 1 or 12
    local into_month = from_day - first_day_of(from_month)
    local month = month_of(multiple_above(time, DAY) / DAY - 1)
    month = month - (month - from_month) % stride
    while true do
        local start = math.min(first_day_of(month) + into_month, first_day_of(month + 1) - 1) * DAY
        if start > time then
            return start
        end
        month = month + stride
    end
end

return {
    next_start = function(limit, time)
        return next_local_start(limit.period, limit.from_day, time + limit.utc_offset) -
               limit.utc_offset
    end,
}
