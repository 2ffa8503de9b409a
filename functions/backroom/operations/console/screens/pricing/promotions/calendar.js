// A month of promotions, each as a bar across its days.

import { html } from "htm/preact";
import { href, setQuery } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { Card, Empty } from "../../../components/layout.js";
import { Loaded } from "../../../components/lists.js";
import { Notice } from "../../../components/notices.js";
import { useGet } from "../../../data/loading.js";
import { count, formatNumber } from "../../../locale/numbers.js";
import { DAY_MS, formatDay, fromClockTime, toClockTime } from "../../../locale/times.js";
import { describePeriod, stateOf } from "../shared/wording.js";

/** @type {(month: string, by: number) => string} */
function shift(month, by) {
  const first = new Date(`${month}-01`);
  first.setUTCMonth(first.getUTCMonth() + by);
  return first.toISOString().slice(0, 7);
}

/** Where daylight saving time skips midnight, a day starts an hour later. @param {string} month */
const startOf = (month) => fromClockTime(`${month}-01T00:00`) ?? fromClockTime(`${month}-01T01:00`);

/** @param {{query: Record<string, string>}} props */
export function Calendar({ query }) {
  const month = /^[2-8]\d{3}-(0[1-9]|1[0-2])$/.test(query.month) ? query.month : toClockTime(Date.now()).slice(0, 7);
  const loading = useGet("pricing/calendar", { since: startOf(month), until: startOf(shift(month, 1)) }, 30);
  const move = (/** @type {number} */ by) => () => setQuery({ month: shift(month, by) });
  /** @param {Api.Calendar} calendar */
  const content = ({ entries, complete }) => html`
    ${!complete && html`<${Notice} tone="warn">This month has more promotions than fit here. The lists have all.<//>`}
    ${entries.length ? html`<${Month} month=${month} entries=${entries} />` : html`<${Empty} title="Nothing is on" />`}
  `;
  return html`
    <${Card}>
      <div class="row">
        <${Button} look="small" label="Previous month" repeats onClick=${move(-1)}>←<//>
        <${Button} look="small" label="Next month" repeats onClick=${move(1)}>→<//>
        <h2 aria-live="polite">${formatDay(`${month}-01`, { month: "long", year: "numeric" })}</h2>
        ${query.month && html`<${Button} look="small" onClick=${() => setQuery({ month: null })}>This month<//>`}
      </div>
      <${Loaded} from=${loading}>${content}<//>
    <//>
  `;
}

/** @param {{month: string, entries: Api.CalendarEntry[]}} props */
function Month({ month, entries }) {
  const first = Date.parse(`${month}-01`);
  const length = (Date.parse(`${shift(month, 1)}-01`) - first) / DAY_MS;
  const today = toClockTime(Date.now()).slice(0, 10);
  /** How far through the month a time is, by the clock, so that each day is as wide. @param {string} time */
  const share = (time) => Math.max(0, Math.min(1, (Date.parse(`${toClockTime(time)}Z`) - first) / DAY_MS / length));

  /** @type {(nothing: unknown, index: number) => unknown} */
  function day(_, index) {
    const date = new Date(first + index * DAY_MS).toISOString().slice(0, 10);
    return html`
      <span class=${date === today ? "pricing-today" : null}>
        <small>${formatDay(date, { weekday: "narrow" })}</small>${formatNumber(index + 1)}
      </span>
    `;
  }
  /** @param {Api.CalendarEntry} entry */
  function row(entry) {
    const [left, right] = [entry.starts_at ? share(entry.starts_at) : 0, entry.ends_at ? share(entry.ends_at) : 1];
    const what = entry.kind === "coupons" ? "coupon" : "sale price";
    return html`
      <li>
        <div>
          <a href=${linkTo(entry)}>${entry.title ?? (entry.records > 1 ? "Without a name" : entry.id)}</a>
          <small class="pricing-below">${count(entry.records, what)}, ${describePeriod(entry)}</small>
        </div>
        <div class="pricing-lane" aria-hidden="true">
          <i class=${{ live: "good", coming: "busy", ended: "plain" }[stateOf(entry)]}
            style=${{ left: `${100 * left}%`, width: `${100 * (right - left)}%` }} />
        </div>
      </li>
    `;
  }
  const start = (/** @type {Api.CalendarEntry} */ entry) => (entry.starts_at ? Date.parse(entry.starts_at) : 0);
  return html`
    <ul class="pricing-calendar" style=${{ "--days": length }}>
      <li aria-hidden="true"><div /><div class="pricing-days">${Array.from({ length }, day)}</div></li>
      ${entries.toSorted((a, b) => start(a) - start(b)).map(row)}
    </ul>
  `;
}

/** @param {Api.CalendarEntry} entry */
function linkTo(entry) {
  if (entry.kind === "coupons" && entry.records === 1) return href("promotions", "coupon", entry.id);
  const q = entry.records === 1 ? entry.id : entry.title?.slice(0, 255);
  return href("promotions", entry.kind === "coupons" ? "coupons" : "sales", { q, state: stateOf(entry) });
}
