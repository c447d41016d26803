"use strict";
// One request and its response: when the client has gone, and when the handler's work is over.

/** After a hang-up, how long a handler that does not end the response may write nothing. */
const SILENCE_MS = 5 * 60 * 1000;
const SILENCE_ONCE_TOLD_MS = 1000;

const exchanges = new WeakMap(); // by response
const bySocket = new WeakMap(); // The responses that wait behind another get no "close".
const followed = new WeakSet();

class Exchange {
  /** Each middleware met: its `gate` and `place`, and any `group`, `hold` and `needsFinish`. */
  met = [];
  isGone = false; // the client
  #fields; // that they have set
  #request;
  #response;
  #earlierListeners;
  #leaving; // an AbortController, once there is a use for it
  #running = 0; // async handlers
  #timer;

  static of(request, response) {
    if (!exchanges.has(response)) exchanges.set(response, new Exchange(request, response));
    return exchanges.get(response);
  }

  /** Wraps the handler `owner[name]`, since frameworks tell nobody when its promise settles. */
  static follow(owner, name) {
    const handler = owner?.[name];
    if (typeof handler !== "function" || handler.length > 3 || followed.has(handler)) return;
    owner[name] = new Proxy(handler, {
      apply(target, self, given) {
        const returned = Reflect.apply(target, self, given);
        const exchange = exchanges.get(given[1].raw ?? given[1]);
        return exchange && returned instanceof Promise ? exchange.#during(returned) : returned;
      },
    });
    followed.add(owner[name]);
  }

  constructor(request, response) {
    const { socket } = request;
    this.#request = request;
    this.#response = response;
    if (socket.destroyed || response.destroyed) {
      this.isGone = true;
      return;
    }
    if (!bySocket.has(socket)) {
      const open = new Set();
      bySocket.set(socket, open);
      socket.once("close", () => open.forEach((exchange) => exchange.#closed()));
    }
    const open = bySocket.get(socket).add(this);
    const close = () => open.delete(this) && this.#closed();
    response.on("finish", close).on("close", close);
    this.#earlierListeners = this.#closeListeners();
  }

  /** It aborts when the client has gone. */
  get signal() {
    this.#leaving ??= new AbortController();
    if (this.isGone) this.#leaving.abort();
    return this.#leaving.signal;
  }

  /** No handler will see the request. Returns false, since it does not go on. */
  abandon() {
    this.#end();
    return false;
  }

  /** Puts these header fields in place of those that earlier middleware has set. */
  setFields(fields) {
    for (const name in this.#fields) this.#response.removeHeader(name);
    for (const name in fields) this.#response.setHeader(name, fields[name]);
    this.#fields = fields;
  }

  #closeListeners() {
    return [...this.#request.listeners("close"), ...this.#response.listeners("close")];
  }

  #closed() {
    if (this.isGone) return;
    this.isGone = true;
    this.#leaving?.abort();
    const response = this.#response;
    if (response.writableEnded || !this.met.some(({ needsFinish }) => needsFinish)) {
      this.#end();
      return;
    }
    const { readableEnded, errored } = this.#request.socket;
    const wasDropped = !readableEnded && !errored; // by this side, as after an error in a stream
    // A handler that listens for the hang-up is likely to stop, and never to end the response.
    const isTold =
      wasDropped || this.#closeListeners().some((one) => !this.#earlierListeners.includes(one));
    const after = (name, notice) => {
      const method = response[name];
      response[name] = (...rest) => {
        notice();
        return method.apply(response, rest);
      };
    };
    after("write", () => this.#timer.refresh());
    after("end", () => this.#end(response.statusCode));
    this.#endAfter(isTold && this.#running === 0 ? SILENCE_ONCE_TOLD_MS : SILENCE_MS);
  }

  async #during(handling) {
    this.#running++;
    if (this.#timer) this.#endAfter(SILENCE_MS);
    try {
      return await handling;
    } finally {
      // The framework may yet answer with what it returned or threw.
      if (--this.#running === 0 && this.#timer) this.#endAfter(0);
    }
  }

  #endAfter(silence) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#end(), silence).unref();
  }

  #end(status = this.#response.headersSent ? this.#response.statusCode : 0) {
    clearTimeout(this.#timer);
    for (const { hold } of this.met) hold?.finish(status);
  }
}

module.exports = { Exchange };
