// The files that keys and shop visitors have uploaded.

import { html } from "htm/preact";
import { href } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { confirm } from "../../components/dialogs.js";
import { Card, Empty, Heading, Time } from "../../components/layout.js";
import { PagedTable } from "../../components/lists.js";
import { Badge, toast } from "../../components/notices.js";
import { remove } from "../../data/api.js";
import { getPages, useLoad } from "../../data/loading.js";
import { SelectField } from "../../forms/fields.js";
import { Filters } from "../../forms/filters.js";
import { count, formatSize, sum } from "../../locale/numbers.js";
import { FileButtons } from "./files.js";

const COUNTED_PAGES = 25;

/** @param {import("../../app/router.js").ScreenProps} props */
export function Uploads({ query }) {
  const { key_id } = query;
  /** @type {Api.Key[]} */
  const keys = useLoad(() => getPages("keys", { limit: 200 }), "keys", 60).data?.items ?? [];
  const names = new Map(keys.map((key) => [key.id, key.name]));
  /** @param {string} id */
  const nameOf = (id) => names.get(id) ?? (keys.length ? "A revoked key" : id);
  const choices = [["", "All"], ...names, ...(key_id && !names.has(key_id) ? [[key_id, nameOf(key_id)]] : [])];

  /** @type {Record<string, (upload: Api.StoredUpload) => unknown>} */
  const columns = {
    File: (upload) => upload.name,
    Size: (upload) => formatSize(upload.size),
    From: ({ key_id: id, by_visitor }) => html`
      <a href=${href("uploads", { key_id: id })}>${nameOf(id)}</a>${by_visitor && " (a visitor)"}
    `,
    State: (upload) => html`<${Badge} state=${upload.in_use ? "in use" : "unused"} />`,
    Sent: (upload) => html`<${Time} at=${upload.created_at} />`,
    Actions: (upload) => html`<div class="row"><${FileButtons} file=${upload} look="small" /></div>`,
  };
  const empty = html`<${Empty} title="No uploads" />`;
  return html`
    <${Heading} title="Uploads" about="Newest first. Choose a key to delete all its unused uploads.">
      ${key_id && html`<${Button} onClick=${() => deleteUnused(key_id, nameOf(key_id))}>Delete the unused ones<//>`}
    <//>
    <${Filters} query=${query}><${SelectField} name="key_id" label="Key" choices=${choices} /><//>
    <${Card}><${PagedTable} path="uploads" query=${{ key_id }} empty=${empty} columns=${columns} /><//>
  `;
}

/** @type {(key_id: string, name: string) => Promise<unknown>} */
async function deleteUnused(key_id, name) {
  const { items, hasMore } = await getPages("uploads", { key_id, limit: 200 }, COUNTED_PAGES);
  const unused = items.filter((upload) => !upload.in_use);
  if (!unused.length && !hasMore) return toast("All the uploads of this key are in use");
  const size = formatSize(sum(unused, (upload) => upload.size));
  return confirm({
    title: `Delete ${hasMore ? "at least " : ""}${count(unused.length, "upload")} of ${name}?`,
    consequence: `They take ${size}, and no job, template or link uses them. A customer who has uploaded a photo and
      not yet ordered will have to upload it again.`,
    action: "Delete",
    run: async () => toast(`Deleted ${count((await remove("uploads", { key_id })).deleted, "upload")}`),
  });
}
