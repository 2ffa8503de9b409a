// One template: trying it, and what it says about the print.

import { html } from "htm/preact";
import { go, href } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { confirm } from "../../../components/dialogs.js";
import { Card, Facts, Heading, Time } from "../../../components/layout.js";
import { Loaded } from "../../../components/lists.js";
import { calculate, path, remove } from "../../../data/api.js";
import { useGet } from "../../../data/loading.js";
import { Form, useForm } from "../../../forms/form.js";
import { count, formatNumber } from "../../../locale/numbers.js";
import { Preview } from "../preview/preview.js";
import { fieldsOf, sampleValues, VALUE_MESSAGES, ValueFields } from "../preview/values.js";
import { ShopSnippet } from "./shop-snippet.js";
import { designOf, pageCount, printSize } from "./stored.js";
import { printTrial } from "./trial.js";
import { uploadTemplate } from "./upload.js";

/** @param {{id: string}} props */
export function TemplateScreen({ id }) {
  const loading = useGet(path`templates/${id}`, {}, 30);
  /** @type {Api.Template | undefined} */
  const template = loading.data;
  const actions = (/** @type {Api.Template} */ loaded) => html`
    <${Button} look="primary" onClick=${() => go("editor", loaded.id)}>Edit<//>
    <${Button} onClick=${() => saveAsFile(loaded)}>Download<//>
    <${Button} onClick=${() => uploadTemplate(loaded)}>Replace<//>
    <${Button} onClick=${() => erase(loaded)}>Delete<//>
  `;
  const content = (/** @type {Api.Template} */ loaded) => html`
    <${TryIt} template=${loaded} />
    ${loaded.slots.length > 0 && html`<${ShopSnippet} template=${loaded.id} />`}
    <${Card} title="Print settings"><${Facts} facts=${printFacts(loaded)} /><//>
  `;
  return html`
    <${Heading} title=${id} about=${template && printSize(template)} back=${["Templates", href("templates")]}>
      ${template && actions(template)}
    <//>
    <${Loaded} from=${loading}>${content}<//>
  `;
}

/** @param {{template: Api.Template}} props */
function TryIt({ template }) {
  const fields = fieldsOf(template.slots, template.variables);
  const form = useForm(/** @type {import("../preview/values.js").Values} */ ({}), "sample values");
  const clear = () => form.set(Object.fromEntries(fields.map((each) => [each.name, null])));
  const actions = html`
    <${Button} onClick=${() => form.set(sampleValues(fields.filter((each) => !form.values[each.name])))}>
      Fill with samples
    <//>
    <${Button} onClick=${clear}>Clear<//>
  `;
  const draw = (/** @type {object} */ request) => calculate("previews", { template: template.id, ...request });
  return html`
    <div class="split">
      <${Card} title="Try it">
        <${Form} form=${form} look="single" submit="Trial print" actions=${fields.length > 0 && actions}
          messages=${VALUE_MESSAGES} onSubmit=${() => printTrial(template, fields, form.values)}>
          <${ValueFields} fields=${fields} values=${form.values} />
        <//>
      <//>
      <${Card} title="Preview">
        <${Preview} fields=${fields} form=${form} draw=${draw} version=${template.updated_at}
          pages=${pageCount(template)} alt="Preview of ${template.id}" />
      <//>
    </div>
  `;
}

/** @param {Api.Template} template */
function printFacts(template) {
  const { print } = template;
  const general = { Pages: pageCount(template), Saved: html`<${Time} at=${template.updated_at} />` };
  if (!print) return { Size: "One unit of the scene is one pixel", ...general };
  const inks = Object.entries(print.inks ?? {}).map(([colour, ink]) => ink.spot ?? colour);
  return {
    Preset: print.preset,
    Bleed: `${formatNumber(print.bleed_mm ?? 0)} mm`,
    "Safe margin": `${formatNumber(print.safe_mm ?? 0)} mm`,
    "Crop marks": print.crop_marks ? "Yes" : "No",
    Colours: print.icc_profile ? "The printer's profile" : "sRGB",
    Inks: inks.join(", ") || null,
    "Held for review under": `${print.min_dpi} dpi or ${formatNumber(print.min_text_pt ?? 0)} pt`,
    ...general,
  };
}

/** @param {Api.Template} template */
function saveAsFile(template) {
  const url = URL.createObjectURL(new Blob([JSON.stringify(designOf(template), null, 2)]));
  Object.assign(document.createElement("a"), { href: url, download: `${template.id}.json` }).click();
  URL.revokeObjectURL(url);
}

/** @param {Api.Template} template */
async function erase({ id, assets = {}, fonts = [] }) {
  const files = Object.keys(assets).length + fonts.length;
  const ofFiles = files ? ` Its ${count(files, "file")} will be deleted too, unless something else uses them.` : "";
  const isDeleted = await confirm({
    title: `Delete the template ${id}?`,
    consequence: `New orders for it will be refused. Accepted orders keep their copy.${ofFiles}`,
    action: "Delete",
    run: () => remove(path`templates/${id}`),
  });
  if (isDeleted) go("templates");
}
