// Charts, in plain elements so that they fit any width. Each also says its figures in words.

import { html } from "htm/preact";
import { formatNumber, sum } from "../locale/numbers.js";

/**
 * @typedef {{label: string, good: number, bad: number}} Point
 * @typedef {{label: string, share: number, figure: string, tone?: import("./notices.js").Tone}} Bar
 */

/** @param {number} share */
const percent = (share) => `${100 * Math.min(1, share)}%`;

/** @param {{points: Point[], names: [good: string, bad: string]}} props */
export function Columns({ points, names }) {
  const most = Math.max(1, ...points.map(({ good, bad }) => good + bad));
  /** @type {(good: number, bad: number) => string} */
  const inWords = (good, bad) => `${formatNumber(good)} ${names[0]}, ${formatNumber(bad)} ${names[1]}`;
  const total = inWords(
    sum(points, ({ good }) => good),
    sum(points, ({ bad }) => bad),
  );
  /** @type {(tone: string, value: number) => unknown} */
  const part = (tone, value) => value > 0 && html`<i class=${tone} style=${{ height: percent(value / most) }} />`;
  /** @param {Point} point */
  const column = ({ label, good, bad }) => html`
    <div title="${label}: ${inWords(good, bad)}">${part("bad", bad)}${part("good", good)}</div>
  `;
  const [first, last] = [points[0]?.label, points.at(-1)?.label];
  return html`
    <figure>
      <figcaption>${total}</figcaption>
      <div class="columns" role="img" aria-label="From ${first} to ${last}: ${total}">${points.map(column)}</div>
      <div class="axis muted"><span>${first}</span><span>${last}</span></div>
    </figure>
  `;
}

/** @param {{bars: Bar[]}} props */
export function Bars({ bars }) {
  /** @param {Bar} bar */
  const row = ({ label, share, figure, tone = "good" }) => html`
    <li>
      <span>${label}</span>
      <div class="track"><i class=${tone} style=${{ width: percent(share) }} /></div>
      <span class="figure">${figure}</span>
    </li>
  `;
  return html`<ul class="bars">${bars.map(row)}</ul>`;
}
