// The list of templates.

import { html } from "htm/preact";
import { go, href } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { Card, Empty, Heading, Time } from "../../../components/layout.js";
import { PagedTable } from "../../../components/lists.js";
import { TextField } from "../../../forms/fields.js";
import { Filters } from "../../../forms/filters.js";
import { count } from "../../../locale/numbers.js";
import { pageCount, printSize } from "./stored.js";
import { uploadTemplate } from "./upload.js";

const SLOT_NOUNS = { photo: "photo", text: "text", qr: "QR code" };

/** @param {Api.Template} template */
function describeSlots({ slots, variables }) {
  const declared = slots.filter((slot) => slot.declared);
  /** @type {[number, string][]} */
  const counts = Object.entries(SLOT_NOUNS).map(([takes, noun]) => [
    declared.filter((slot) => slot.takes === takes).length,
    noun,
  ]);
  counts.push([slots.flatMap((slot) => Object.keys(slot.choices)).length, "choice"], [variables.length, "variable"]);
  return counts.flatMap(([number, noun]) => (number ? count(number, noun) : [])).join(", ") || "Nothing";
}

/** @type {Record<string, (template: Api.Template) => unknown>} */
const COLUMNS = {
  Template: ({ id }) => html`<a href=${href("templates", id)}>${id}</a>`,
  Print: printSize,
  Pages: pageCount,
  Takes: describeSlots,
  Saved: (template) => html`<${Time} at=${template.updated_at} />`,
};

/** @param {import("../../../app/router.js").ScreenProps} props */
export function TemplateList({ query }) {
  const empty = query.q
    ? html`<${Empty} title="No template has that in its name" />`
    : html`<${Empty} title="No templates yet">Make one from a picture, a size or an example.<//>`;
  return html`
    <${Heading} title="Templates" about="Designs that customers fill with photos and words.">
      <${Button} onClick=${() => uploadTemplate()}>Upload a template<//>
      <${Button} look="primary" onClick=${() => go("editor")}>New template<//>
    <//>
    <${Filters} query=${query}><${TextField} name="q" label="Part of a name" type="search" /><//>
    <${Card}>
      <${PagedTable} path="templates" query=${{ q: query.q }} seconds=${30} empty=${empty} columns=${COLUMNS} />
    <//>
  `;
}
