// Usage: node drive_p_retry.mjs SAMPLES MODULE...
// Prints, for each module, the waits of requests whose calls all fail.
import { pathToFileURL } from "node:url";
import pRetry from "p-retry";

let now = 0;
let seed = 7;
performance.now = () => now;
Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
globalThis.setTimeout = (wake, milliseconds) => {
  now += milliseconds;
  queueMicrotask(wake);
};

async function waits(policy, status) {
  const starts = [];
  now = 0;
  const failure = Object.assign(new Error("failed"), { status });
  await pRetry(() => {
    starts.push(now);
    throw failure;
  }, policy).catch((error) => {
    if (error !== failure) throw error;
  });
  return starts.slice(1).map((start, index) => (start - starts[index]) / 1000);
}

const [samples, ...modules] = process.argv.slice(2);
for (const path of modules) {
  const { policy } = await import(pathToFileURL(path));
  const requests = [];
  while (requests.length < samples) requests.push(await waits(policy, 503));
  console.log(JSON.stringify(requests));
}
