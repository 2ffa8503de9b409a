// Hooks that load data and keep it current.

import { useEffect, useState } from "preact/hooks";
import { useRemembered } from "../app/router.js";
import { apiEvents, get } from "./api.js";

/** @import {Query} from "./api.js" */

/**
 * `error` is of the last try. After a failed refresh, `data` is what was loaded before.
 * @template T
 * @typedef {{data?: T, error?: Error, refresh: () => void}} Loading
 */

/**
 * Calls `load` at once, after every write, and every `seconds` while the tab is visible. With 0 seconds, it is called
 * once. Data for other `inputs` is never returned.
 * @template T
 * @param {() => Promise<T>} load
 * @param {unknown} inputs all that `load` depends on, as JSON values. Null loads nothing
 * @param {number | ((data: T) => number)} [seconds]
 * @returns {Loading<T>}
 */
export function useLoad(load, inputs, seconds = 10) {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState(/** @type {{key?: string, data?: T, error?: Error}} */ ({}));
  const [refreshes, setRefreshes] = useState(0);

  useEffect(() => {
    if (inputs === null) return;
    const stop = new AbortController();
    let [timer, isRunning, isOutdated] = [0, false, false];
    async function run() {
      clearTimeout(timer);
      isOutdated = isRunning;
      if (isRunning) return;
      isRunning = true;
      const outcome = await load().then(
        (data) => ({ data, error: undefined }),
        (error) => ({ error }),
      );
      isRunning = false;
      if (stop.signal.aborted) return;
      setState((old) => ({ ...(old.key === key && old), key, ...outcome }));
      const wait = typeof seconds === "number" ? seconds : "data" in outcome ? seconds(outcome.data) : 10;
      if (isOutdated) run();
      else if (wait) timer = setTimeout(runIfVisible, wait * 1000);
    }
    const runIfVisible = () => document.hidden || run();
    if (seconds) {
      apiEvents.addEventListener("write", runIfVisible, { signal: stop.signal });
      document.addEventListener("visibilitychange", runIfVisible, { signal: stop.signal });
    }
    run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, refreshes]);

  return { ...(state.key === key && state), refresh: () => setRefreshes((count) => count + 1) };
}

/**
 * `useLoad` for one GET.
 * @param {string | null} to
 * @param {Query} [query]
 * @param {number | ((data: any) => number)} [seconds]
 * @returns {Loading<any>}
 */
export const useGet = (to, query = {}, seconds = 10) =>
  useLoad(() => get(to ?? "", query), to === null ? null : [to, query], seconds);

/**
 * The value, once it has not changed for `ms`.
 * @type {(value: string, ms: number) => string}
 */
export function useDebounced(value, ms) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/**
 * The first pages of a list.
 * @param {string} to
 * @param {Query} [query]
 * @returns {Promise<{items: any[], hasMore: boolean}>}
 */
export async function getPages(to, query = {}, pages = Infinity) {
  const items = [];
  let after;
  for (let number = 0; number < pages && after !== null; number++) {
    const page = await get(to, { ...query, after });
    items.push(...page.items);
    after = page.next ?? null;
  }
  return { items, hasMore: after !== null };
}

/**
 * The result of a calculation that the user starts, such as a trial cart. It is gone as soon as `inputs` differ from
 * those that it was calculated for, and it survives Back.
 * @template T
 * @param {string} name unique on the screen
 * @param {unknown} inputs as JSON values
 * @param {() => Promise<T>} work
 * @returns {[T | undefined, () => Promise<void>]} the result, and the function that calculates it
 */
export function useResult(name, inputs, work) {
  const key = JSON.stringify(inputs);
  const [last, setLast] = useRemembered(name, /** @type {{key?: string, result?: T}} */ ({}));
  async function run() {
    setLast({ key });
    const result = await work();
    setLast((now) => (now.key === key ? { key, result } : now));
  }
  return [last.key === key ? last.result : undefined, run];
}
