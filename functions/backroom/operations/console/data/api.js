// Calls to the public API, which is all that the console uses. Paths are relative to /v1/.

import { root, session } from "./session.js";

/** @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Query */

const RETRY_DELAYS_MS = [500, 2000];
const RETRIED_STATUSES = [0, 429, 502, 503];

/** A refused request, failed work, or a stack that cannot be reached (`status` 0). */
export class ApiError extends Error {
  /** @param {{code: string, detail: string, errors?: Api.FieldError[], status?: number}} problem */
  constructor({ code, detail, errors = [], status = 200 }) {
    super(detail);
    this.code = code;
    this.errors = errors;
    this.status = status;
  }
}

/** @param {unknown} error */
export const isNotFound = (error) => error instanceof ApiError && error.status === 404;

/** Sends "write" after any tab of the console has changed something, and "outage" and "revoked" when a call shows it. */
export const apiEvents = new EventTarget();
const otherTabs = new BroadcastChannel(root);
otherTabs.onmessage = () => apiEvents.dispatchEvent(new Event("write"));

/**
 * A path with its ids encoded: path`jobs/${id}/retry`.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} ids
 */
export const path = (parts, ...ids) => String.raw({ raw: parts }, ...ids.map(encodeURIComponent));

/**
 * Empty values are left out, and a list repeats its name.
 * @param {Query} query
 */
export function queryString(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, `${each ?? ""}`]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value !== "")).toString();
  return text && `?${text}`;
}

/** @param {number} ms */
const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));

/**
 * @param {string} url
 * @param {RequestInit} options
 * @param {number[]} delays between further tries
 * @returns {Promise<Response>}
 */
async function fetchOrThrow(url, options, delays) {
  const reply = await fetch(url, options).catch(() => null);
  if (reply?.ok) return reply;
  const status = reply?.status ?? 0;
  if (RETRIED_STATUSES.includes(status) && delays.length) {
    await sleep(delays[0]);
    return fetchOrThrow(url, options, delays.slice(1));
  }
  if (status === 0 || status === 503) apiEvents.dispatchEvent(new Event("outage"));
  if (status === 401) apiEvents.dispatchEvent(new Event("revoked"));
  if (!reply) throw new ApiError({ code: "unreachable", detail: "the stack cannot be reached; try again", status });
  const problem = await reply.json().catch(() => ({}));
  throw new ApiError({ code: "http_error", detail: `the stack answered HTTP ${status}`, ...problem, status });
}

/**
 * The raw reply, for a route that does not answer with JSON.
 * @param {string} method
 * @param {string} to
 * @param {{query?: Query, body?: unknown, headers?: Record<string, string>}} [options]
 */
export function send(method, to, { query = {}, body, headers = {} } = {}) {
  const options = {
    method,
    headers: { Authorization: `Bearer ${session.key}`, Accept: "application/json", ...headers },
    body: body === undefined ? undefined : JSON.stringify(body),
  };
  const isSafeToRepeat = method === "GET" || "Idempotency-Key" in headers;
  return fetchOrThrow(`${root}v1/${to}${queryString(query)}`, options, isSafeToRepeat ? RETRY_DELAYS_MS : []);
}

/**
 * @param {Promise<Response>} sent
 * @returns {Promise<any>}
 */
const json = (sent) => sent.then((reply) => (reply.status === 204 ? null : reply.json()));

function announceWrite() {
  apiEvents.dispatchEvent(new Event("write"));
  otherTabs.postMessage(null);
}

/** @type {(to: string, query?: Query) => Promise<any>} */
export const get = (to, query) => json(send("GET", to, { query }));

/**
 * A POST that changes nothing on any screen, such as a preview or a simulation.
 * @type {(to: string, body: unknown) => Promise<any>}
 */
export const calculate = (to, body) => json(send("POST", to, { body }));

/** @type {(to: string, body: unknown, options?: {query?: Query, headers?: Record<string, string>}) => Promise<any>} */
export const put = (to, body, options) => json(send("PUT", to, { body, ...options })).finally(announceWrite);

/** @type {(to: string, body: unknown) => Promise<any>} */
export const patch = (to, body) => json(send("PATCH", to, { body })).finally(announceWrite);

/** @type {(to: string, query?: Query) => Promise<any>} */
export const remove = (to, query) => json(send("DELETE", to, { query })).finally(announceWrite);

/**
 * The idempotency key of each POST whose outcome is unknown. So the work is done once if the user then tries again.
 * @type {Map<string, string>}
 */
const unanswered = new Map();

/** @type {(to: string, body?: unknown, query?: Query) => Promise<any>} */
export async function post(to, body = {}, query = {}) {
  const request = JSON.stringify([to, body, query]);
  const key = unanswered.get(request) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.delete(request);
  try {
    return await json(send("POST", to, { body, query, headers: { "Idempotency-Key": key } }));
  } catch (error) {
    if (!(error instanceof ApiError) || error.status === 0 || error.status >= 500) unanswered.set(request, key);
    throw error;
  } finally {
    announceWrite();
  }
}

/** @param {{status: string}} work */
export const hasEnded = ({ status }) => status === "completed" || status === "failed";

/**
 * Waits for accepted work, and throws its error if it fails.
 * @param {string} collection such as "jobs"
 * @param {{id: string}} accepted
 * @returns {Promise<any>}
 */
export async function finish(collection, { id }) {
  let work = await get(`${collection}/${id}`, { wait: 10 });
  while (!hasEnded(work)) work = await sleep(500).then(() => get(`${collection}/${id}`, { wait: 10 }));
  announceWrite();
  if (work.status === "failed") throw new ApiError(work.error);
  return work;
}
