// Usage: node drive_p_retry.mjs SAMPLES RESPONSES MODULE...
// Prints, for each module, the waits of requests that get these responses. The last repeats.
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

// What fetch throws, or an error with the status.
function failureFor(response) {
  if (response === "timeout") return new DOMException("timed out", "TimeoutError");
  if (response === "connection-error") return new TypeError("fetch failed");
  return Object.assign(new Error("failed"), { status: parseInt(response) });
}

async function waits(policy, responses) {
  const starts = [];
  let failure;
  now = 0;
  await pRetry(() => {
    const response = responses[starts.length] ?? responses.at(-1);
    starts.push(now);
    if (response === "200") return;
    failure = failureFor(response);
    throw failure;
  }, policy).catch((error) => {
    if (error !== failure) throw error;
  });
  return starts.slice(1).map((start, index) => (start - starts[index]) / 1000);
}

const [samples, responses, ...modules] = process.argv.slice(2);
for (const path of modules) {
  const { policy } = await import(pathToFileURL(path));
  const requests = [];
  while (requests.length < samples) requests.push(await waits(policy, responses.split(",")));
  console.log(JSON.stringify(requests));
}
