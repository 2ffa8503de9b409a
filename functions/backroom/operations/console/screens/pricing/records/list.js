// A list of records with its filters.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { Card, Empty } from "../../../components/layout.js";
import { PagedList, Table } from "../../../components/lists.js";
import { Filters } from "../../../forms/filters.js";
import { create, RecordActions } from "./editor.js";

/**
 * @import {Children} from "../../../components/layout.js"
 * @import {Fields, Kind} from "./kinds.js"
 */

/** @param {{kind: Kind, look?: string}} props */
export const NewButton = ({ kind, look = "primary" }) => html`
  <${Button} look=${look} onClick=${() => create(kind)}>New ${kind.noun}<//>
`;

/** @param {{kind: Kind, records: Fields[], columns?: Kind["columns"]}} props */
export function RecordTable({ kind, records, columns = kind.columns }) {
  const actions = (/** @type {Fields} */ record) => html`<${RecordActions} kind=${kind} record=${record} />`;
  const keyOf = (/** @type {Fields} */ record) => JSON.stringify(kind.key.map((field) => record[field]));
  return html`<${Table} columns=${{ ...columns, Actions: actions }} items=${records} keyOf=${keyOf} />`;
}

/**
 * A list of records, with its children as the filters. `table` replaces the kind's usual table.
 * @param {object} props
 * @param {Kind | {list: string}} props.kind
 * @param {Record<string, string>} props.query
 * @param {(records: any[]) => Children} [props.table]
 * @param {Children} props.whenEmpty
 * @param {Children} props.children
 */
export function RecordList({ kind, query, whenEmpty, children, table }) {
  const rows = table ?? ((records) => html`<${RecordTable} kind=${kind} records=${records} />`);
  const empty = Object.keys(query).length
    ? html`<${Empty} title="Nothing matches">Try fewer words or filters.<//>`
    : html`<${Empty} title="None yet">${whenEmpty}<//>`;
  return html`
    <${Filters} query=${query}>${children}<//>
    <${Card}><${PagedList} path="pricing/${kind.list}" query=${query} empty=${empty} seconds=${10}>${rows}<//><//>
  `;
}
