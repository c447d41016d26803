-- Fixed and renewable windows, as in algorithm/window.h. Like a bucket's, the state is an expiry
-- and two numbers, and all three are 0 once it has lapsed. Here they are the count and 0.

return {
    least_gap = 0, -- between the two numbers of a sound state

    wait = function(closes_at, count, _, now, cost, limit)
        return count + cost > limit and closes_at - now or 0
    end,

    charge = function(closes_at, count, _, at, cost, _, period, renews)
        return (renews or closes_at <= at) and at + period or closes_at, count + cost, 0
    end,
}
