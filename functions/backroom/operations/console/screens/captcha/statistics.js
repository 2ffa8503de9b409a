// How visitors fare: today, on earlier days, and in a surge. Without a `sitekey`, all sites count.

import { html } from "htm/preact";
import { href } from "../../app/router.js";
import { Bars, Columns } from "../../components/charts.js";
import { Facts } from "../../components/layout.js";
import { Loaded, Table } from "../../components/lists.js";
import { Notice } from "../../components/notices.js";
import { get } from "../../data/api.js";
import { useGet, useLoad } from "../../data/loading.js";
import { formatNumber, formatPercent, sum } from "../../locale/numbers.js";
import { DAY_MS, formatDay, formatTime, toClockTime, zone } from "../../locale/times.js";
import { words } from "../../locale/words.js";

/** @typedef {{rows: Api.Statistic[], at: number}} TodaysCounts */

const DAYS = 14;

/** @param {Api.Statistic[]} rows */
export const totals = (rows) => ({
  served: sum(rows, (row) => row.served),
  passed: sum(rows, (row) => row.passed),
  failed: sum(rows, (row) => row.failed),
  verified: sum(rows, (row) => row.verified),
});

/** @param {string} [sitekey] */
export function useToday(sitekey) {
  /** @returns {Promise<TodaysCounts>} */
  async function load() {
    const { items } = await get("captcha/statistics/today", { sitekey, time_zone: zone });
    return { rows: items, at: Date.now() };
  }
  return useLoad(load, [sitekey]);
}

/** @param {{sitekey?: string}} props */
export function Today({ sitekey }) {
  /** @param {TodaysCounts} today */
  function figures({ rows, at }) {
    const { served, passed, failed, verified } = totals(rows);
    const counts = { Passed: passed, Failed: failed, Unanswered: served - passed - failed };
    const facts = Object.fromEntries(Object.entries(counts).map(([name, value]) => [name, formatNumber(value)]));
    return html`
      <small>${formatTime(at, { dateStyle: "full", timeStyle: "short" })}, since midnight in ${zone}</small>
      <${Facts} large facts=${facts} />
      ${passed > 0 && html`<small>Your server has verified ${formatNumber(verified)} of the passes.</small>`}
      <${PassRates} rows=${rows} />
    `;
  }
  return html`<${Loaded} from=${useToday(sitekey)}>${figures}<//>`;
}

/** @param {{sitekey: string}} props */
export function EarlierDays({ sitekey }) {
  const today = Date.parse(toClockTime(Date.now()).slice(0, 10));
  const days = Array.from({ length: DAYS }, (_, ago) => new Date(today - (ago + 1) * DAY_MS).toJSON().slice(0, 10));
  /** @param {{items: Api.Statistic[]}} page */
  function figures({ items }) {
    const rows = items.filter((row) => days.includes(row.day));
    if (!rows.length) return html`<p class="muted">No challenges in the ${DAYS} days before today.</p>`;
    const byDay = days.map((day) => ({ id: day, ...totals(rows.filter((row) => row.day === day)) }));
    const points = byDay.map((day) => ({ label: formatDay(day.id), good: day.passed, bad: day.failed }));
    /** @type {Record<string, (day: (typeof byDay)[0]) => unknown>} */
    const columns = {
      Day: (day) => formatDay(day.id),
      Passed: (day) => formatNumber(day.passed),
      Failed: (day) => formatNumber(day.failed),
      Unanswered: (day) => formatNumber(day.served - day.passed - day.failed),
    };
    return html`
      <small>Whole days in UTC</small>
      <${Columns} points=${points.toReversed()} names=${["passed", "failed"]} />
      <${PassRates} rows=${rows} />
      <details><summary>Each day's figures</summary><${Table} columns=${columns} items=${byDay} /></details>
    `;
  }
  return html`<${Loaded} from=${useGet("captcha/statistics", { sitekey, days: DAYS + 2 }, 60)}>${figures}<//>`;
}

/** @param {{rows: Api.Statistic[]}} props */
function PassRates({ rows }) {
  const answered = rows.filter((row) => row.passed + row.failed);
  const bars = [...Map.groupBy(answered, (row) => row.type)].map(([type, ofType]) => {
    const { passed, failed } = totals(ofType);
    const share = passed / (passed + failed);
    return { label: words(type), share, figure: `${formatPercent(share)} of ${formatNumber(passed + failed)}` };
  });
  return bars.length ? html`<h3>Answers that passed</h3><${Bars} bars=${bars} />` : null;
}

/** @param {{sitekey?: string}} props */
export function Surges({ sitekey }) {
  /** @type {Api.Surge[]} */
  const surges = useGet("captcha/surges", { sitekey }).data?.items ?? [];
  /** @param {Api.Surge} surge */
  function notice(surge) {
    const [now, usual, cost] = [surge.visitors, surge.usual_visitors, 2 ** surge.doublings].map((n) => formatNumber(n));
    return html`
      <${Notice} tone="warn">
        <a href=${href("sites", surge.sitekey)}>${surge.name}</a>
        ${` has had a surge since ${formatTime(surge.started_at)}: ${now} visitors in five minutes, where ${usual} are
          usual. New visitors' proof of work costs ${cost} times as much. If they are real, raise the site's
          “Expected visitors in five minutes”.`}
      <//>
    `;
  }
  return html`${surges.map(notice)}`;
}
