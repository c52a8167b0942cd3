// The peer graphile-worker, on the PostgreSQL at POSTGRESQL_URL. It answers the orders that
// contenders.py describes; an order's argument is the tuning, in JSON.
"use strict";

const assert = require("node:assert");
const { fork } = require("node:child_process");
const { EventEmitter, once } = require("node:events");
const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { Logger, makeWorkerUtils, run } = require("graphile-worker");

const table = "graphile_worker._private_jobs";
const shared = {
  connectionString: process.env.POSTGRESQL_URL,
  logger: new Logger(() => (level, message) => level === "error" && console.error(message)),
  noHandleSignals: true,
};

/** On a clock that all processes share. */
const nowInMilliseconds = () => Number(process.hrtime.bigint()) / 1e6;
const rateSince = (start, jobs) => (1000 * jobs) / (nowInMilliseconds() - start);

/** Makes `calls` calls in all, with `lanes` of them under way at a time. */
async function share(calls, lanes, call) {
  const lane = async () => {
    while (calls-- > 0) await call();
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}

function startWorker(worker, handler, events) {
  return run({ ...shared, events, parsedCronItems: [], taskList: { bench: handler }, preset: { worker } });
}

/** Handles the pushes of `wake`, in a process of its own. */
async function consume() {
  let delays = [];
  await startWorker({ concurrentJobs: 1 }, ({ text }) => {
    delays.push(nowInMilliseconds() - parseFloat(text));
  });
  process.on("message", async (count) => {
    while (delays.length < count) await sleep(5);
    process.send(delays.sort((a, b) => a - b)[count >> 1]);
    delays = [];
  });
  process.on("disconnect", () => process.exit());
  process.send("ready");
}

async function serve() {
  const utils = await makeWorkerUtils({ ...shared, maxPoolSize: 10 });
  await utils.migrate();
  const query = async (text) => (await utils.withPgClient((client) => client.query(text))).rows;
  const requireLeft = async (count) =>
    assert.equal((await query(`select count(*) from ${table}`))[0].count, count);
  const fill = (jobs, text, batch, lanes) => {
    const specs = Array(batch).fill({ identifier: "bench", payload: { text } });
    return share(jobs / batch, lanes, () => utils.addJobs(specs));
  };
  // Kept between samples of `wake`, so that its code stays warm.
  let consumer;

  const works = {
    async bulk_push({ jobs, threads, text, tuning }) {
      const start = nowInMilliseconds();
      await fill(jobs, text, tuning.batch, threads);
      const rate = rateSince(start, jobs);
      await requireLeft(jobs);
      return rate;
    },

    async push({ jobs, threads, text }) {
      const start = nowInMilliseconds();
      await share(jobs, threads, () => utils.addJob("bench", { text }));
      const rate = rateSince(start, jobs);
      await requireLeft(jobs);
      return rate;
    },

    async drain({ jobs, text, tuning }) {
      await fill(jobs, text, 5000, 2);
      await query(`vacuum analyze ${table}`);
      const events = new EventEmitter();
      const handled = once(events, "handled");
      let start;
      let count = 0;
      events.once("pool:create", () => (start = nowInMilliseconds()));
      const runner = await startWorker(tuning, () => void (++count === jobs && events.emit("handled")), events);
      await handled;
      await runner.stop(); // Stores the last outcomes.
      const rate = rateSince(start, jobs);
      assert.equal(count, jobs);
      await requireLeft(0);
      return rate;
    },

    async wake({ jobs, text }) {
      if (!consumer) await once((consumer = fork(__filename, ["consume"])), "message");
      for (let i = 0; i < jobs; ++i) {
        await sleep(5);
        await utils.addJob("bench", { text: String(nowInMilliseconds()).padEnd(text.length) });
      }
      consumer.send(jobs);
      return (await once(consumer, "message"))[0];
    },
  };

  for await (const line of readline.createInterface({ input: process.stdin })) {
    const [name, jobs, threads, bytes, , ...tuning] = line.split(" ");
    if (name !== "wake") consumer = void consumer?.disconnect();
    const order = { jobs: +jobs, threads: +threads, text: "x".repeat(bytes), tuning: JSON.parse(tuning.join(" ")) };
    const sample = await works[name](order);
    await query(`truncate ${table}`);
    console.log(sample);
  }
  consumer?.disconnect();
  await utils.release();
}

process.argv[2] === "consume" ? consume() : serve();
