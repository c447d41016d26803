-- For wrk: pipelined bursts over 10,000 clients, with one take in eight through /v1.
local bursts = {}
local sent = 0

function init()
    for burst = 1, 625 do
        local requests = {}
        for i = 1, 16 do
            local client = string.format("10.%d.%d.%d", burst / 256, burst % 256, i)
            if i % 8 == 0 then
                requests[i] = wrk.format("POST", "/v1/take", {["Content-Type"] = "application/json"},
                                         string.format('{"policy": "mixed", "key": "%s"}', client))
            else
                requests[i] = wrk.format("GET", "/auth/mixed", {["X-Forwarded-For"] = client})
            end
        end
        bursts[burst] = table.concat(requests)
    end
end

function request()
    sent = sent + 1
    return bursts[sent % #bursts + 1]
end
