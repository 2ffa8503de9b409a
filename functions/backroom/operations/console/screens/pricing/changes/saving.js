// Every edit goes this way: a dry run, a question that shows its effect, and only then the change.

import { html } from "htm/preact";
import { Banners } from "../../../app/banners.js";
import { entryId } from "../../../app/router.js";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { Notice, toast, toastError } from "../../../components/notices.js";
import { ApiError, finish, post, remove } from "../../../data/api.js";
import { getPages } from "../../../data/loading.js";
import { withoutEmpty } from "../../../forms/values.js";
import { count } from "../../../locale/numbers.js";
import { zone } from "../../../locale/times.js";
import { Differences, Drops, Warnings } from "./report.js";

/** @typedef {Record<string, Record<string, any>[]>} Lists records by the name of their list */

export const CHANGES = "pricing/changes";

/**
 * Keeps the screen from being edited until the work ends. Resolves with undefined if the user stops waiting.
 * @template T
 * @param {string} title
 * @param {string} text
 * @param {Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
async function waitFor(title, text, work) {
  const hasEnded = await openDialog(title, (close) => {
    Promise.allSettled([work]).then(() => close(true));
    // The dialog hides the screen's banners, and a pause or an outage is why the work may never end.
    return html`<p aria-busy="true">${text}</p><progress class="pricing-waiting" aria-label=${title} /><${Banners} />`;
  });
  return hasEnded ? work : undefined;
}

/**
 * @param {Lists} lists
 * @param {string} summary what the list of changes calls it
 * @param {{dry_run?: boolean, if_unchanged?: string}} [options]
 */
export const submit = (lists, summary, options) =>
  post(CHANGES, { ...lists, ...options, user_time_zone: zone, metadata: { summary } });

/**
 * Waits for an accepted change. It goes on if the user stops waiting.
 * @param {{id: string}} accepted
 * @param {string} success
 */
export async function complete(accepted, success) {
  const done = finish(CHANGES, accepted).then(() => {
    toast(success);
    return true;
  });
  const text = "You can close this. The change goes on, and is listed under Changes.";
  if (!(await waitFor("Saving", text, done))) done.catch(toastError);
}

/** @param {Api.Report} report */
export const describeEffect = ({ skus_changed: changed }) =>
  changed ? `${count(changed, "SKU changes", "SKUs change")} price.` : "No product's price changes.";

/**
 * @typedef {object} Proposal
 * @property {string} subject such as "the coupon TEN"
 * @property {Lists} lists
 * @property {Lists} [dryRunLists] what the dry run is given in their place
 * @property {(report: Api.Report) => string} [effect]
 * @property {boolean} [reachesNothing] no customer would get it
 * @property {string} [note]
 * @property {() => Promise<void>} [guard] throws if the records are no longer as the user saw them
 * @property {() => Promise<{id: string}>} [erase] deletes, in place of sending `lists`
 */

/**
 * Resolves with whether the user agreed, and is still on the same screen.
 * @param {Proposal} proposal
 */
export async function propose({ subject, lists, dryRunLists = lists, effect = describeEffect, guard, erase, ...rest }) {
  const [verb, done] = erase ? ["Delete", "Deleted"] : ["Save", "Saved"];
  const [summary, entry] = [`${verb} ${subject}`, entryId()];
  /** @returns {Promise<Api.Report>} */
  async function dryRun() {
    await guard?.();
    return (await finish(CHANGES, await submit(dryRunLists, summary, { dry_run: true }))).report;
  }
  const report = await waitFor("Checking", "Working out what this would do to prices. Nothing is saved yet.", dryRun());
  if (!report) return false;

  const isDoubtful = !erase && (rest.reachesNothing || report.warnings.length > 0);
  let accepted = { id: "" };
  const isAgreed = await confirm({
    title: `${summary}?`,
    consequence: html`
      <div class="stack pricing-review">
        <${Notice} tone=${rest.reachesNothing ? "warn" : "plain"}><strong>${effect(report)}</strong> ${rest.note}<//>
        ${report.assumed_currency && html`<p>Its currency will be ${report.assumed_currency}.</p>`}
        <${Warnings} warnings=${report.warnings} />
        <${Drops} report=${report} />
        ${!erase && dryRunLists === lists && html`<${Differences} report=${report} />`}
      </div>
    `,
    action: isDoubtful ? "Save anyway" : verb,
    look: erase ? "danger" : "primary",
    async run() {
      await guard?.();
      accepted = await (erase ? erase() : submit(lists, summary, { if_unchanged: report.fingerprint }));
    },
  });
  if (isAgreed) await complete(accepted, `${done}. ${effect(report)}`);
  return isAgreed && entryId() === entry;
}

/**
 * @param {string} list
 * @param {Record<string, any>} key
 * @param {{subject: string, note?: string}} words
 */
export function proposeDeleting(list, key, words) {
  // The tax of all products has no key, and is named by an empty `sku`.
  const to = Object.keys(withoutEmpty(key)).length ? `pricing/${list}` : `pricing/${list}?sku=`;
  return propose({ ...words, lists: { [list]: [{ ...key, deleted: true }] }, erase: () => remove(to, key) });
}

/** @param {string} noun */
export const changedMeanwhile = (noun) =>
  new ApiError({
    code: "changed",
    detail: `this ${noun} has been changed meanwhile, so nothing was saved; open it again`,
  });

/**
 * The stored record with this key.
 * @param {string} list
 * @param {Record<string, any>} key
 * @returns {Promise<Record<string, any> | undefined>}
 */
export async function findRecord(list, key) {
  const { starts_at: start, ...filters } = key;
  const { items } = await getPages(`pricing/${list}`, { ...filters, limit: 200 });
  // The API compares the filters that are given. One that is not must be absent.
  return items
    .filter((record) => Object.keys(filters).every((field) => filters[field] != null || record[field] == null))
    .find((record) => !start || Date.parse(record.starts_at) === Date.parse(start));
}

/**
 * The fields that differ from the stored record. Sending only those undoes nobody else's edit.
 * @param {Record<string, any>} record
 * @param {Record<string, any>} stored
 */
export const changedFields = (record, stored) =>
  Object.fromEntries(Object.entries(record).filter(([field, value]) => !isSame(value, stored[field])));

/** @type {(one: unknown, other: unknown) => boolean} */
export const isSame = (one, other) => JSON.stringify(one || null) === JSON.stringify(other || null);
