-- The action `lua.ration ADDRESS:PORT TIMEOUT` of haproxy.cfg. It asks `ration serve` about the
-- request, and sets txn.ration_status to the answer's status, or to "absent" if there is none. The
-- answer's rate-limit fields become variables too: Retry-After is txn.retry_after, and so on.
--
-- core.httpclient would ask again after a timeout, and so charge a request several times.

local function question(txn)
    local own = {
        ["host"] = "ration",
        ["connection"] = "close",
        ["x-forwarded-for"] = txn.f:src(),
        ["x-forwarded-method"] = txn.f:method(),
        ["x-forwarded-host"] = txn.sf:req_fhdr("host"),
        ["x-forwarded-uri"] = txn.f:url(),
    }
    local about_the_body = {["content-length"] = true, ["transfer-encoding"] = true, expect = true}
    local lines = {"GET /auth HTTP/1.1"}
    for name, value in pairs(own) do
        table.insert(lines, name .. ": " .. value)
    end
    for name, values in pairs(txn.http:req_get_headers()) do
        if not own[name] and not about_the_body[name] then
            for _, value in pairs(values) do
                table.insert(lines, name .. ": " .. value)
            end
        end
    end
    return table.concat(lines, "\r\n") .. "\r\n\r\n"
end

local function seconds(timeout)
    local number, unit = timeout:match("^(%d+)(m?s)$")
    return assert(number, "write the timeout as 2s or 500ms") / (unit == "ms" and 1000 or 1)
end

core.register_action("ration", {"http-req"}, function(txn, address, timeout)
    local text = question(txn)
    local socket = core.tcp()
    socket:settimeout(seconds(timeout))
    local answer = socket:connect(address) and socket:send(text) and socket:receive("*a") or ""
    socket:close()

    txn:set_var("txn.ration_status", answer:match("^HTTP/1%.%d (%d+)") or "absent")
    for name, value in answer:gmatch("\n([%w-]+): ([^\r]*)") do
        name = name:lower():gsub("-", "_")
        if name == "retry_after" or name:find("ratelimit") then
            txn:set_var("txn." .. name, value)
        end
    end
end, 2)
