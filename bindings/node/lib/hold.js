"use strict";
// One take, for as long as its work runs.

const { Operation, byReceipt, costing } = require("./actions.js");
const { core, checkCount, failure } = require("./core.js");
const { withGroup } = require("./group.js");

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
    this.#needsFinish = Boolean(outcome.needsFinish);
    this.#report = report;
  }

  get lost() {
    if (!this.#group.isRunning && !this.#isOver) {
      this.#lost ||= core.isLost(this.#group.store.handle, this.#group.slot);
    }
    return this.#lost;
  }

  extend = async () => this.#isDone({ operation: Operation.EXTEND });
  settle = async (real) => this.#isDone(costing(Operation.SETTLE, real));
  giveBack = async () => this.#isDone({ operation: Operation.GIVE_BACK });
  charge = async (spent) => (await this.#amend(costing(Operation.CHARGE, spent))).result;

  /** It never rejects: the work is done, and its outcome matters more. */
  finish = (status = 0) => {
    checkCount(status, "the status");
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

  async #isDone(action) {
    return Boolean((await this.#amend(action)).done);
  }

  /** After the end a charge still counts, and the rest find the receipt spent. */
  #amend(action) {
    return this.#inTurn(() => {
      if (!this.#isOver) return this.#group.run(action);
      const { receipt } = this.result;
      const goesAlone = receipt === undefined || action.operation === Operation.CHARGE;
      const late = goesAlone ? action : byReceipt(action, receipt);
      return withGroup(this.#group.store, this.#group.source, (group) => group.run(late));
    });
  }

  #inTurn(operate) {
    const outcome = this.#last.then(operate);
    this.#last = outcome.catch(() => {});
    return outcome.then(); // A failure that the caller ignores is still an unhandled one.
  }
}

module.exports = { Hold, RefusedError };
