// What a change of settings deletes, prints or does to live prices. The user is told before it is saved.

import { get } from "../../data/api.js";
import { count } from "../../locale/numbers.js";
import { DAY_MS } from "../../locale/times.js";

/**
 * @param {string} section
 * @param {Record<string, any>} stored
 * @param {Record<string, any>} changes
 */
export async function consequencesOf(section, stored, changes) {
  /** No number of days, or 0, is for ever. */
  const isShorter = (/** @type {string} */ name) => (changes[name] || Infinity) < (stored[name] || Infinity);
  const days = (/** @type {string} */ name) => count(changes[name], "day");
  const texts = [];
  if (isShorter("retention_days")) {
    const ended_before = new Date(Date.now() - changes.retention_days * DAY_MS).toJSON();
    const jobs = count((await get("jobs/count", { kind: section, ended_before })).count, `${section} job`);
    const orders = section === "composition" ? "orders and files" : "files";
    texts.push(`Jobs are erased for good ${days("retention_days")} after they end, with their ${orders}.`);
    texts.push(`Up to ${jobs} will be erased now.`);
  }
  if (isShorter("history_days"))
    texts.push(`Every SKU's price history before the last ${days("history_days")} is erased.`);
  if (isShorter("event_days")) texts.push(`Challenges older than ${days("event_days")} are erased. Statistics stay.`);
  if ("prior_price_days" in changes) {
    texts.push(`Every SKU's prior price, which a reduction is shown against, looks back ${days("prior_price_days")}.`);
  }
  if (changes.auto_approve) texts.push("Every new order without a serious finding is approved unseen, and printed.");
  if (changes.paused === false && section !== "conversion") {
    const { backlog } = (await get("status"))[section];
    const effect = section === "pricing" ? "changes live prices" : "may approve orders for print";
    if (backlog) texts.push(`The waiting work starts (${count(backlog, "item")}), and ${effect}.`);
  }
  return texts;
}
