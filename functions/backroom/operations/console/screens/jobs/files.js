// What a user can do with a stored file: download it, share it by a link, or delete it.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { Button, Copyable } from "../../components/button.js";
import { confirm, openDialog } from "../../components/dialogs.js";
import { Time } from "../../components/layout.js";
import { PagedTable } from "../../components/lists.js";
import { path, post, remove } from "../../data/api.js";
import { download } from "../../data/files.js";
import { NumberField } from "../../forms/fields.js";
import { Form, useForm } from "../../forms/form.js";
import { formatSize } from "../../locale/numbers.js";

/** @typedef {{id: string, name: string, size: number}} StoredFile */

const DAY_SECONDS = 86_400;

/** @param {{file: StoredFile, text?: string, look?: string}} props */
export function FileButtons({ file, text, look }) {
  const open = () => openDialog(file.name, (close) => html`<${FileDialog} file=${file} onDeleted=${close} />`);
  return html`
    <${Button} look=${look} label=${text ? null : `Download ${file.name}`} onClick=${() => download(file)}>
      ${text ?? "Download"}
    <//>
    <${Button} look=${look} label="Share or delete ${file.name}" onClick=${open}>Share or delete<//>
  `;
}

/** @param {{file: StoredFile, onDeleted: () => void}} props */
function FileDialog({ file, onDeleted }) {
  const links = path`files/${file.id}/links`;
  const form = useForm({ days: 7 });
  const [created, setCreated] = useState(/** @type {Api.NewLink | null} */ (null));
  const create = async () => setCreated(await post(links, { expires_in: form.values.days * DAY_SECONDS }));
  /** @param {Api.Link} link */
  async function revoke(link) {
    const run = () => remove(`${links}/${link.id}`);
    const consequence = `Whoever has this link can no longer fetch ${file.name}.`;
    const isRevoked = await confirm({ title: "Revoke this link?", consequence, action: "Revoke", run });
    if (isRevoked && link.id === created?.id) setCreated(null);
  }
  /** @type {Record<string, (link: Api.Link) => unknown>} */
  const columns = {
    "Link until": (link) => html`<${Time} at=${link.expires_at} />`,
    Actions: (link) => html`<${Button} look="small" onClick=${() => revoke(link)}>Revoke<//>`,
  };
  const none = html`<p class="muted">It has no links.</p>`;
  return html`
    <p>Anyone who has a link can fetch this file (${formatSize(file.size)}) without a key.</p>
    <${Form} form=${form} look="inline" submit="Make a link" onSubmit=${create}>
      <${NumberField} name="days" label="Days that it lasts" required whole min=${1} max=${30} />
    <//>
    ${created && html`<${Copyable} label="The link, which is shown only now" text=${created.url} />`}
    <${PagedTable} path=${links} seconds=${30} empty=${none} columns=${columns} />
    <div><${Button} onClick=${async () => (await deleteFile(file)) && onDeleted()}>Delete the file<//></div>
  `;
}

/** @param {StoredFile} file */
const deleteFile = (file) =>
  confirm({
    title: `Delete ${file.name}?`,
    consequence: `This one file and its links are erased for good. If it is an order's print file, the order loses its
      approval. If it is a job's source or a customer's photo, that work cannot be done again.`,
    action: "Delete",
    run: () => remove(path`files/${file.id}`),
  });
