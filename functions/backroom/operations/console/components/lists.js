// Showing loaded data: one reply, a table, and a list that comes in pages.

import { html } from "htm/preact";
import { useRef } from "preact/hooks";
import { useRemembered } from "../app/router.js";
import { isNotFound } from "../data/api.js";
import { getPages, useLoad } from "../data/loading.js";
import { Button } from "./button.js";
import { ErrorNotice } from "./notices.js";

/**
 * @import {Children} from "./layout.js"
 * @import {Messages} from "./notices.js"
 */

/**
 * Calls its child with the data once that is there. A refresh that fails leaves the data, unless the thing is gone.
 * @template T
 * @param {{from: import("../data/loading.js").Loading<T>, messages?: Messages, children: (data: T) => Children}} props
 */
export function Loaded({ from: { data, error, refresh }, messages, children }) {
  const isGone = isNotFound(error);
  if (data !== undefined && !isGone) return children(data);
  if (!error) return html`<p class="muted" aria-busy="true">Loading…</p>`;
  return html`
    <${ErrorNotice} error=${error} messages=${messages} />
    ${!isGone && html`<div><${Button} onClick=${refresh}>Try again<//></div>`}
  `;
}

/**
 * On a phone, each row becomes a block. The heading "Actions" is not shown.
 * @template T
 * @param {object} props
 * @param {Record<string, (item: T) => Children>} props.columns each heading's cell for an item
 * @param {T[]} props.items
 * @param {(item: T) => unknown} [props.keyOf] identifies a row, so that a refresh leaves the focus on it
 */
export function Table({ columns, items, keyOf = (item) => /** @type {{id?: string}} */ (item).id }) {
  /** @param {string} name */
  const heading = (name) => html`<th><span class=${name === "Actions" ? "unseen" : null}>${name}</span></th>`;
  /** @param {T} item */
  const row = (item) => html`
    <tr key=${keyOf(item)}>
      ${Object.entries(columns).map(([name, cell]) => html`<td data-label=${name}><div>${cell(item)}</div></td>`)}
    </tr>
  `;
  return html`
    <table>
      <thead><tr>${Object.keys(columns).map(heading)}</tr></thead>
      <tbody>${items.map(row)}</tbody>
    </table>
  `;
}

/**
 * A list of the API that refreshes by itself. The number of pages shown survives Back.
 * @param {object} props
 * @param {string} props.path
 * @param {import("../data/api.js").Query} [props.query]
 * @param {Children} props.empty
 * @param {number} [props.seconds] between refreshes
 * @param {(items: any[]) => Children} props.children
 */
export function PagedList({ path, query = {}, empty, seconds = 5, children }) {
  const list = JSON.stringify([path, query]);
  const [pages, setPages] = useRemembered(`pages of ${list}`, 1);
  const loading = useLoad(() => getPages(path, { limit: 25, ...query }, pages), [list, pages], seconds);
  // While a further page loads, the earlier ones stay.
  const shown = useRef({ list, data: loading.data });
  if (loading.data || shown.current.list !== list) shown.current = { list, data: loading.data };

  /** @param {{items: any[], hasMore: boolean}} data */
  const content = ({ items, hasMore }) => html`
    ${items.length ? children(items) : empty}
    ${hasMore && html`<div><${Button} onClick=${() => loading.data && setPages(pages + 1)}>Show more<//></div>`}
  `;
  return html`<${Loaded} from=${{ ...loading, data: shown.current.data }}>${content}<//>`;
}

/**
 * A `PagedList` as a `Table`. It takes the props of both.
 * @param {Omit<Parameters<typeof PagedList>[0] & Parameters<typeof Table>[0], "children" | "items">} props
 */
export function PagedTable({ columns, keyOf, ...list }) {
  const table = (/** @type {unknown[]} */ items) => html`<${Table} columns=${columns} items=${items} keyOf=${keyOf} />`;
  return html`<${PagedList} ...${list}>${table}<//>`;
}
