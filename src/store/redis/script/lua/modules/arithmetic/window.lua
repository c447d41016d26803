-- Fixed and renewable windows, as in algorithm/window.h.
--
-- For each algorithm, judge() returns the wait, the time to reset and what is used.

local window = {}

function window.judge(state, rule, cost, now)
    local left = max(state.expires_at - now, 0)
    return state.count + cost > rule.limit and left or 0, left, state.count
end

function window.charge(state, rule, cost, at)
    if state.expires_at <= at or rule.renew then
        state.expires_at = at + rule.period
    end
    state.count = state.count + cost
end
