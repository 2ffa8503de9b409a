// Brings a shopper's work back after the Back button or a reload. A browser may refuse storage, and then it is lost.

/**
 * @typedef {object} Work
 * @property {string} design the saved design's id, or "" if the values are not saved
 * @property {string} [series]
 * @property {import("./values.js").Values} [values]
 */

/**
 * @param {string} key
 * @param {Work} work
 */
export function remember(key, work) {
  try {
    sessionStorage.setItem(key, JSON.stringify(work));
  } catch {}
}

/**
 * A reload shows the template as it is now, so it brings back only the values, unless the page itself names the design.
 * @param {string} key
 * @param {string} named the design that the page asks for, or ""
 * @returns {Work | null}
 */
export function recall(key, named) {
  const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (!arrival || arrival.type === "navigate") return null;
  try {
    const work = JSON.parse(sessionStorage.getItem(key) ?? "null");
    return work && arrival.type === "reload" && work.design !== named ? { ...work, design: "" } : work;
  } catch {
    return null;
  }
}
