// The run-time settings, as forms that are made from their schemas.

import { html } from "htm/preact";
import { href } from "../../app/router.js";
import { confirm } from "../../components/dialogs.js";
import { Card, Empty, Heading, Tabs } from "../../components/layout.js";
import { Loaded } from "../../components/lists.js";
import { get, patch } from "../../data/api.js";
import { useLoad } from "../../data/loading.js";
import { useEdits } from "../../forms/edits.js";
import { CheckField, ListField, NumberField, SelectField, TextField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { nested } from "../../forms/values.js";
import { formatNumber } from "../../locale/numbers.js";
import { title } from "../../locale/words.js";
import { consequencesOf } from "./consequences.js";

/**
 * @typedef {Record<string, any>} Schema a JSON Schema
 * @typedef {{name: string, schema: Schema, value: unknown}} Setting
 */

/** @param {import("../../app/router.js").ScreenProps} props */
export function Settings({ ids: [chosen] }) {
  const loading = useLoad(() => Promise.all([get("settings"), get("settings/schema")]), "settings");
  /** @param {[Record<string, any>, Record<string, Schema>]} loaded */
  function content([stored, schemas]) {
    const section = chosen ?? Object.keys(stored)[0];
    const tabs = Object.keys(stored).map((name) => [name, title(name), href("settings", name)]);
    const form = Object.hasOwn(stored, section)
      ? html`<${Section} section=${section} settings=${settingsOf(schemas[section], stored[section])} />`
      : html`<${Empty} title="There is no such section">Its pipeline may be off.<//>`;
    return html`<${Tabs} label="Sections" current=${section} tabs=${tabs} /><${Card}>${form}<//>`;
  }
  return html`
    <${Heading} title="Settings" about="A change takes effect at once. An empty field goes back to its default." />
    <${Loaded} from=${loading}>${content}<//>
  `;
}

/**
 * The engines' switches and policies are left out, since they have a screen of their own.
 * @param {Schema} object
 * @param {Record<string, any>} stored
 * @returns {Setting[]}
 */
function settingsOf(object, stored, prefix = "") {
  return Object.entries(object.properties).flatMap(([name, property]) => {
    const schema = { ...property.anyOf?.[0], ...property };
    const inner = schema.$ref && object.$defs[schema.$ref.split("/").pop()];
    if (inner) return inner.title === "Policy" ? [] : settingsOf(inner, stored[name], `${name}.`);
    return schema.type === "object" ? [] : { name: prefix + name, schema, value: stored[name] };
  });
}

/** @param {{section: string, settings: Setting[]}} props */
function Section({ section, settings }) {
  const stored = Object.fromEntries(settings.map(({ name, value }) => [name, value]));
  const defaults = Object.fromEntries(settings.map(({ name, schema }) => [name, schema.default]));
  const form = useEdits(stored, "settings");
  /** @param {Record<string, any>} changes */
  async function write(changes) {
    const effective = Object.entries(changes).map(([name, value]) => [name, value ?? defaults[name]]);
    const texts = await consequencesOf(section, stored, Object.fromEntries(effective));
    const consequence = html`${texts.map((text) => html`<p>${text}</p>`)}`;
    if (texts.length && !(await confirm({ title: "Save these settings?", consequence, action: "Save" }))) return false;
    return patch("settings", { [section]: nested(changes) });
  }
  const engines = html`<p class="muted">Which engine is tried for what is under <a href=${href("engines")}>Engines</a>.</p>`;
  return html`
    <${Form} form=${form} within=${section} submit="Save" onSubmit=${() => form.save(write)}>${settings.map(field)}<//>
    ${section === "conversion" && engines}
  `;
}

/** @param {Setting} setting */
function field({ name, schema }) {
  const props = { key: name, name, label: title(name.replace(".", ": ")), help: helpOf(name, schema) };
  if (schema.type === "boolean") return html`<${CheckField} ...${props} />`;
  if (schema.type === "array") return html`<${ListField} ...${props} wide />`;
  if (schema.enum) return html`<${SelectField} ...${props} choices=${schema.enum} />`;
  if (schema.type === "string") return html`<${TextField} ...${props} placeholder=${schema.default} />`;
  return html`
    <${NumberField} ...${props} whole=${schema.type === "integer"} min=${schema.minimum} max=${schema.maximum}
      placeholder=${schema.default == null ? null : formatNumber(schema.default)} />
  `;
}

/**
 * A schema's description is written for the API, where a value is null, false or a name in backticks.
 * @type {(name: string, schema: Schema) => string}
 */
const helpOf = (name, { description = name.startsWith("periods.") ? "Minutes between two runs" : "" }) =>
  description
    .replace(/\bnull\b/, "empty")
    .replace(/^False\b/, "Off")
    .replace(/`(.+?)`/g, (/** @type {string} */ _, /** @type {string} */ word) => word.replaceAll("_", " "));
