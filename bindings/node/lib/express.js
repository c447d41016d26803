"use strict";
// Middleware for Express. It uses only what node:http gives, so Connect can have it too.

const { Config, handleOf } = require("./config.js");
const { core, cString, checkOptions, invalid } = require("./core.js");
const { Limiter } = require("./limiter.js");

function limiterOf(limits, { policy, store, trustedProxies }) {
  if (typeof limits === "string") {
    const name = policy ?? core.namePolicy(cString(limits, "a rule"));
    const policies = new Config({ [name]: { limits } }, { server: { trustedProxies } });
    return [new Limiter({ store, policies }), name];
  }
  if (!(limits instanceof Limiter)) {
    throw invalid("rateLimit() needs a rule or a Limiter, such as Limiter.fromPolicyFile(path)");
  }
  if (store !== undefined || trustedProxies !== undefined) {
    throw invalid("store and trustedProxies go with a rule; a Limiter has its own");
  }
  if (policy !== undefined) {
    limits.policy(policy, "any"); // Reports an unknown name now, and not at each request.
  } else if (!limits.config || !core.checkNeeds(handleOf(limits.config))) {
    throw invalid(
      "no policy has a match, so nothing would be limited; add one, such as match = /*, or name a policy",
    );
  }
  return [limits, policy];
}

/**
 * A Unix socket has no address, and its other end is on this machine. A TCP client that has hung up
 * may have none either, and must not pass for a trusted proxy.
 */
function peerOf(socket) {
  return (
    socket.remoteAddress ?? (socket.destroyed || socket.localAddress ? "0.0.0.0" : "127.0.0.1")
  );
}

function describe(request, policy) {
  const target = request.originalUrl ?? request.url;
  return {
    method: request.method,
    target: target.startsWith("*") ? `/${target}` : target,
    host: request.headers.host,
    peer: peerOf(request.socket),
    headers: request.rawHeaders,
    policy,
  };
}

function send(response, status, type, body) {
  response.writeHead(status, { "Content-Type": type, "Content-Length": Buffer.byteLength(body) });
  response.end(body);
}

/**
 * A handler goes on after its client has hung up, until it ends the response. One that is streaming
 * by then stops without ending it.
 */
function whenHandled(response, callback) {
  response.once("close", () => {
    if (response.headersSent) {
      callback();
      return;
    }
    const { end } = response;
    response.end = function (...rest) {
      response.end = end;
      callback();
      return end.apply(this, rest);
    };
  });
}

function rateLimit(limits, options = {}) {
  checkOptions(options, ["policy", "store", "trustedProxies", "onError"]);
  const [limiter, policy] = limiterOf(limits, options);
  const { onError = (error) => console.error(`ration: ${error.message}`) } = options;
  const reports = new Limiter("memory:").limit("reports", "1/s");
  const report = (error) => reports.takeSync().accepted && onError(error);

  /** Resolves to whether the request goes on. If not, it has been answered or its client has gone. */
  async function admit(request, response) {
    const matched = limiter.match(describe(request, policy));
    const gone = new AbortController();
    const leave = () => gone.abort();
    if (request.socket.destroyed) return false;
    response.once("close", leave);
    let result;
    try {
      result = await matched.take({ signal: gone.signal });
    } catch (error) {
      if (error === gone.signal.reason) return false;
      if (error.code === "invalid" || error.code === "never_fits") throw error;
      // The message names the store, so it goes to the log and not to the public.
      report(error);
      const body = { cause: error.code, error: "the rate limiter cannot answer; its log says why" };
      send(response, 503, "application/json", JSON.stringify(body));
      return false;
    } finally {
      response.off("close", leave);
    }

    if (result.accepted && result.receipt !== undefined) {
      const release = () => matched.release(result.receipt).catch(report);
      if (gone.signal.aborted) release();
      else whenHandled(response, release);
    }
    if (result.degraded) report(result.error);
    if (gone.signal.aborted) return false;
    request.ration = result;
    for (const [name, value] of Object.entries(matched.headers(result))) {
      response.setHeader(name, value);
    }
    if (!result.accepted) send(response, 429, "text/plain; charset=utf-8", "Too many requests\n");
    return result.accepted;
  }

  return function ration(request, response, next) {
    admit(request, response).then((goesOn) => goesOn && next(), next);
  };
}

module.exports = { rateLimit };
