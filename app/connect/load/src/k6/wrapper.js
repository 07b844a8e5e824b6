// Runs the user's script at Shakedown's rate. A line before these sets `plan`.
const http = require("k6/http");
const execution = require("k6/execution");
const { Trend } = require("k6/metrics");

const [began, sent, back, threw] = ["began", "sent", "back", "threw"].map((name) => new Trend(`shakedown_${name}`));
let hasMetFailure = false;

const timed = (params) => Object.assign({}, params, { timeout: plan.timeout });

function timedRequest(request) {
  if (typeof request === "string") return ["GET", request, null, timed()];
  if (Array.isArray(request)) return [request[0], request[1], request[2], timed(request[3])];
  return Object.assign({ method: "GET" }, request, { params: timed(request.params) });
}

function timedBatch(batch) {
  if (Array.isArray(batch)) return batch.map(timedRequest);
  return Object.fromEntries(Object.entries(batch).map(([name, request]) => [name, timedRequest(request)]));
}

// k6 tells of a request only when it has ended, and has no setting for the timeout of all.
function watch(name, position, change) {
  const send = http[name];
  http[name] = (...parameters) => {
    const since = Date.now();
    const note = (result) => {
      const replies = name === "batch" ? Object.values(result) : [result];
      hasMetFailure ||= replies.some((reply) => reply.status === 0 || reply.status >= 400);
      return result;
    };
    parameters[position] = change(parameters[position]);
    sent.add(since);
    if (name === "asyncRequest") return send(...parameters).then(note).finally(() => back.add(since));
    try {
      return note(send(...parameters));
    } finally {
      back.add(since);
    }
  };
}

const positions = { get: 1, head: 1, post: 2, put: 2, patch: 2, del: 2, options: 2, request: 3, asyncRequest: 3 };
Object.entries(positions).forEach(([name, position]) => watch(name, position, timed));
watch("batch", 0, timedBatch);

const script = require(`file://${plan.script.split("/").map(encodeURIComponent).join("/")}`);
if (typeof script.default !== "function") throw new Error("the script exports no default function");

const { vus, duration, iterations, stages, thresholds, ...kept } = script.options || {};
const scenario = { executor: "constant-arrival-rate", timeUnit: "1000s", gracefulStop: "0s" };
exports.options = { ...kept, scenarios: { shakedown: { ...scenario, ...plan.scenario } } };
if (script.setup) exports.setup = script.setup;
if (script.teardown) exports.teardown = script.teardown;

exports.default = async (data) => {
  began.add(execution.scenario.startTime);
  hasMetFailure = false;
  try {
    await script.default(data);
  } catch (error) {
    // A script that trips over a failed request has no fault of its own.
    if (!hasMetFailure) threw.add(1, { cause: String(error).slice(0, 200) });
  }
};
