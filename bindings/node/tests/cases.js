"use strict";
// The program that tests/cases/table.py asks for. usage: cases.js POLICY_FILE STORE

const readline = require("node:readline");

const { Limiter } = require("ration");

const limiter = Limiter.fromPolicyFile(process.argv[2], { store: process.argv[3] });

function figures(result) {
  const { shadowRefused, receipt = null, each } = result;
  return { ...result, shadow_refused: shadowRefused, receipt, each: each.map(figures) };
}

async function answer({ do: operation, limits: all, cost, costs, receipt }) {
  const limits = all
    .map(({ policy, rules, key, tier }) =>
      policy ? limiter.policy(policy, key, { tier }) : limiter.limit(key, rules),
    )
    .reduce((joined, one) => joined.and(one));
  const done = await {
    take: () => limits.take({ cost, costs, receipt }),
    peek: () => limits.peek({ cost, costs }),
    give_back: () => (receipt ? limits.giveBackReceipt(receipt) : limits.giveBack({ cost, costs })),
    settle: () => limits.settle(receipt, { cost, costs }),
    release: () => limits.release(receipt),
    extend: () => limits.extend(receipt),
    clear: () => limits.clear(),
  }[operation]();
  return typeof done === "boolean" ? { done } : figures(done);
}

readline.createInterface(process.stdin).on("line", async (line) => {
  const printed = await answer(JSON.parse(line)).catch((error) => ({ error: error.code }));
  console.log(JSON.stringify(printed));
});
