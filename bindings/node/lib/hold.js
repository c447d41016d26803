"use strict";
// One take, for as long as its work runs.

const { Operation, costing } = require("./actions.js");
const { check, core, failure } = require("./core.js");
const { Group } = require("./group.js");

const LOST = "a lease was lost while its work ran, so more may have run at once";

/** A refusal where no result can be returned. Express and Fastify make it a 429 with `headers`. */
class RefusedError extends Error {
  name = "RefusedError";
  code = "refused";
  status = 429;
  statusCode = 429;

  constructor(result, headers = {}) {
    super(`refused; retry after ${result.retryAfter} ms`);
    this.result = result;
    this.headers = headers;
  }
}

/** Its methods are bound, and take effect in the order of their calls, awaited or not. */
class Hold {
  result;
  #group;
  #needsFinish;
  #report;
  #last = Promise.resolve();
  #finished; // a promise, from the first finish() on
  #isOver = false;
  #lost = false;

  /** It frees `group`, whose take came to `outcome`. `report` is told if the end fails. */
  constructor(group, outcome, report) {
    this.result = outcome.result;
    this.#group = group;
    this.#needsFinish = outcome.needsFinish;
    this.#report = report;
  }

  get lost() {
    const { handle, store } = this.#group;
    if (!this.#isOver) this.#lost ||= handle ? core.isLost(handle) : store.isClosed;
    return this.#lost;
  }

  extend = async () => Boolean((await this.#amend(Operation.EXTEND)).done);
  settle = async (real) => Boolean((await this.#amend(Operation.SETTLE, real)).done);
  giveBack = async () => Boolean((await this.#amend(Operation.GIVE_BACK)).done);
  charge = async (spent) => (await this.#amend(Operation.CHARGE, spent)).result;

  /** It never rejects: the work is done, and its outcome matters more. */
  finish = (status = 0) => {
    check.count(status, "the status");
    return (this.#finished ??= this.#inTurn(() => this.#end(status)).catch(this.#report));
  };

  async #end(status) {
    try {
      if (!this.#needsFinish) return;
      const { done } = await this.#group.run({ operation: Operation.FINISH, status });
      this.#lost ||= !done;
    } finally {
      this.#isOver = true;
      this.#group.free();
    }
    if (this.#lost) throw failure("lease_lost", LOST);
  }

  /** After the end a charge still counts, and the rest find the receipt spent. */
  #amend(operation, costs) {
    const action = costing(operation, costs);
    return this.#inTurn(() => {
      if (!this.#isOver) return this.#group.run(action);
      const receipt = operation === Operation.CHARGE ? undefined : this.result.receipt;
      action.receipt = check.cStringIfGiven(receipt);
      return new Group(this.#group.store, this.#group.source).use((late) => late.run(action));
    });
  }

  #inTurn(operate) {
    const outcome = this.#last.then(operate);
    this.#last = outcome.catch(() => {});
    return outcome;
  }
}

module.exports = { Hold, RefusedError };
