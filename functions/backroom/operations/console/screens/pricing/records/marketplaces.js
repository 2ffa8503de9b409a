// Marketplaces' rules, which say how coupons combine.

import { html } from "htm/preact";
import { Button } from "../../../components/button.js";
import { confirm, openDialog } from "../../../components/dialogs.js";
import { Card } from "../../../components/layout.js";
import { PagedTable } from "../../../components/lists.js";
import { get, put, remove } from "../../../data/api.js";
import { CheckField, SelectField, TextField } from "../../../forms/fields.js";
import { Form, fieldError, useForm } from "../../../forms/form.js";
import { recordList } from "../../../forms/values.js";
import { count } from "../../../locale/numbers.js";
import { words } from "../../../locale/words.js";
import { changedMeanwhile, complete, isSame } from "../changes/saving.js";
import { AmountField, CurrencyField } from "../shared/fields.js";

const PATH = "pricing/marketplaces";
const THRESHOLDS = { progressive: "What is left after earlier layers", parallel: "The price before coupons" };
const BASES = { remaining: "What is left", price: "The price before coupons" };
const STACKING = { one: "One", all: "Any number", one_per_group: "One of each group" };
const NEW_LAYER = {
  name: null,
  percent_of: "remaining",
  rounding: "half_up",
  round_up_to_whole_from: null,
  stacking: "one",
  per_unit: false,
  with_deposit: true,
  tops_up: false,
};
const LAYERS = recordList("layers", Object.keys(NEW_LAYER));

/** @type {Record<string, (policy: Api.MarketplaceOutput) => unknown>} */
const COLUMNS = {
  Marketplace: (policy) => html`<strong class="figure">${policy.id}</strong>`,
  "Layers in order": (policy) => policy.layers.map((layer) => words(layer.name)).join(" → "),
  "A minimum spend counts": (policy) => THRESHOLDS[policy.thresholds],
  Actions: (policy) => html`
    <div class="row">
      <${Button} look="small" label="Edit ${policy.id}" onClick=${() => open(policy, false)}>Edit<//>
      <${Button} look="small" label="Copy ${policy.id}" onClick=${() => open(policy, true)}>Copy<//>
      <${Button} look="small" label="Reset ${policy.id}" onClick=${() => reset(String(policy.id))}>Reset<//>
    </div>
  `,
};

/** @type {import("../shared/sections.js").Section} */
export const MARKETPLACES = {
  label: "Marketplaces",
  about: "Coupons apply in layers. Each product's marketplace says which there are, and how they combine.",
  Content: () => html`<${Card}><${PagedTable} path=${PATH} columns=${COLUMNS} /><//>`,
};

/**
 * Asks before a change that reprices a marketplace, and makes it. An error of the request is thrown.
 * @param {string} id
 * @param {{title: string, action: string, note?: string}} question
 * @param {() => Promise<{id: string}>} send
 */
async function reprice(id, { note = "", ...question }, send) {
  const [closest] = (await get("pricing/groups", { by: "marketplace", q: id })).items;
  const skus = count(closest?.name === id ? closest.skus : 0, "SKU");
  const isAgreed = await confirm({ ...question, consequence: `${note} ${skus} will be calculated again at once.` });
  if (isAgreed) await complete(await send(), `Done. ${skus} calculated again.`);
  return isAgreed;
}

/** @param {string} id */
function reset(id) {
  const note = "A built-in marketplace gets its own rules back, and one of yours is deleted.";
  return reprice(id, { title: `Reset ${id}?`, action: "Reset", note }, () => remove(PATH, { id }));
}

/** @type {(policy: Api.MarketplaceOutput, isCopy: boolean) => Promise<unknown>} */
const open = (policy, isCopy) =>
  openDialog(
    `${isCopy ? "Copy" : "Edit"} ${policy.id}`,
    (close) => html`<${PolicyForm} policy=${policy} isCopy=${isCopy} onSaved=${close} />`,
    { wide: true },
  );

/** @param {{policy: Api.MarketplaceOutput, isCopy: boolean, onSaved: () => void}} props */
function PolicyForm({ policy, isCopy, onSaved }) {
  const form = useForm({
    ...policy,
    ...LAYERS.toValues(policy.layers),
    id: isCopy ? null : policy.id,
    exclusive: policy.exclusive.map((names) => names.join(", ")).join("\n"),
  });
  /** @type {Record<string, any>} */
  const values = form.values;
  const layers = LAYERS.fromValues(values);
  const setLayers = (/** @type {Record<string, any>[]} */ next) => form.set(LAYERS.toValues(next));

  async function save() {
    const { id, currency, thresholds, subsidy_only } = values;
    const [present] = (await get(PATH, { id })).items;
    if (isCopy && present) throw fieldError("id", "There is already a marketplace with this name");
    if (!isCopy && !isSame(present, policy)) throw changedMeanwhile("marketplace");
    const lines = String(values.exclusive ?? "").split("\n");
    const exclusive = lines.map((line) => line.match(/[^\s,]+/g)).filter(Boolean);
    return put(PATH, { currency, thresholds, subsidy_only, exclusive, layers }, { query: { id } });
  }
  async function submit() {
    if (await reprice(values.id, { title: `Save the rules of ${values.id}?`, action: "Save" }, save)) onSaved();
  }
  /** @type {(layer: Record<string, any>, index: number) => unknown} */
  const layerBox = (layer, index) => html`
    <fieldset class="fields pricing-box">
      <legend>Layer ${index + 1}</legend>
      <${LayerFields} at="layers[${index}]" />
      <div class="row wide">
        <${Button} look="small" disabled=${!index}
          onClick=${() => setLayers(layers.toSpliced(index - 1, 2, layer, layers[index - 1]))}>Move up<//>
        <${Button} look="small" disabled=${layers.length === 1}
          onClick=${() => setLayers(layers.toSpliced(index, 1))}>Remove<//>
      </div>
    </fieldset>
  `;
  const add = html`<${Button} onClick=${() => setLayers([...layers, NEW_LAYER])}>Add a layer<//>`;
  return html`
    <${Form} form=${form} submit="Review…" actions=${add} onSubmit=${submit}>
      ${isCopy && html`<${TextField} name="id" label="Name" required help="Letters, digits and hyphens." />`}
      <${SelectField} name="thresholds" label="A minimum spend counts" choices=${Object.entries(THRESHOLDS)} />
      <${CurrencyField} empty="None" help="Of a new product that names none." />
      <${TextField} name="exclusive" label="Layers that exclude each other" lines=${2}
        help="One set on each line, with commas." />
      <${CheckField} name="subsidy_only" label="A subsidised sale price takes only subsidised coupons" />
      ${layers.map(layerBox)}
    <//>
  `;
}

/** @param {{at: string}} props */
const LayerFields = ({ at }) => html`
  <${TextField} name="${at}.name" label="Layer's name" required />
  <${SelectField} name="${at}.stacking" label="Coupons that count" choices=${Object.entries(STACKING)} />
  <${SelectField} name="${at}.percent_of" label="A percentage is of" choices=${Object.entries(BASES)} />
  <${SelectField} name="${at}.rounding" label="Rounding" choices=${["half_up", "down"]} />
  <${AmountField} name="${at}.round_up_to_whole_from" label="Round up to whole units from" />
  <${CheckField} name="${at}.per_unit" label="Worked out on one unit" />
  <${CheckField} name="${at}.with_deposit" label="Also applies to a price with a deposit" />
  <${CheckField} name="${at}.tops_up" label="Other goods can reach its minimum spend" />
`;
