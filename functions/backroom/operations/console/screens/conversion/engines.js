// Conversion's engines: their health, and which is tried for what.

import { html } from "htm/preact";
import { Button } from "../../components/button.js";
import { confirm } from "../../components/dialogs.js";
import { Card, Heading } from "../../components/layout.js";
import { Loaded, Table } from "../../components/lists.js";
import { Badge, Notice } from "../../components/notices.js";
import { patch } from "../../data/api.js";
import { useGet } from "../../data/loading.js";
import { may } from "../../data/session.js";
import { useEdits } from "../../forms/edits.js";
import { CheckField, NumberField } from "../../forms/fields.js";
import { Form } from "../../forms/form.js";
import { nested } from "../../forms/values.js";
import { title } from "../../locale/words.js";

const MB = 1024 * 1024;

const useEngines = () => useGet("conversion/engines", {}, 30);

/** @param {Api.EngineView} engine */
function health({ enabled, healthy }) {
  return html`<${Badge} state=${!enabled ? "off" : healthy === null ? "unchecked" : healthy ? "healthy" : "failing"} />`;
}

export function EngineHealth() {
  /** @param {{items: Api.EngineView[]}} page */
  const list = ({ items }) => html`
    <ul class="states">${items.map((engine) => html`<li>${engine.name}${health(engine)}</li>`)}</ul>
  `;
  return html`<${Loaded} from=${useEngines()}>${list}<//>`;
}

export function Engines() {
  const isAdmin = may("admin");
  const policies = useGet(isAdmin ? "settings" : null).data?.conversion;
  /** @type {Record<string, (engine: Api.EngineView) => unknown>} */
  const columns = {
    Engine: (engine) => html`<strong>${engine.name}</strong>`,
    Health: health,
    Results: (engine) => (engine.faithful ? "faithful" : "degraded"),
    Reads: (engine) => engine.types.join(", "),
    ...(isAdmin && { Actions: switchButton }),
  };
  /** @param {{items: Api.EngineView[]}} page */
  function content({ items }) {
    /** @param {string} family */
    const card = (family) => html`
      <${Policy} key=${family} family=${family} policy=${policies[family]}
        engines=${items.filter((engine) => engine.families.includes(family))} />
    `;
    const families = [...new Set(items.flatMap((engine) => engine.families))];
    return html`
      <${Card}><${Table} columns=${columns} items=${items} /><//>
      ${policies && html`<div class="grid">${families.map(card)}</div>`}
    `;
  }
  const about = isAdmin ? "Each kind of document tries its engines in order." : "An admin key can change their order.";
  return html`<${Heading} title="Engines" about=${about} /><${Loaded} from=${useEngines()}>${content}<//>`;
}

/** @param {Api.EngineView} engine */
function switchButton({ name, enabled, faithful, types }) {
  const run = () => patch("settings", { conversion: { engines: { [name]: !enabled } } });
  const action = enabled ? "Switch off" : "Switch on";
  const consequence = `These types then get a degraded result, or fail: ${types.join(", ")}.`;
  const flip = () =>
    enabled && faithful ? confirm({ title: `Switch off ${name}?`, consequence, action, run }) : run();
  return html`<${Button} look="small" label="${action} ${name}" onClick=${flip}>${action}<//>`;
}

/** @param {{family: string, policy: Api.Policy, engines: Api.EngineView[]}} props */
function Policy({ family, policy, engines }) {
  const names = engines.map((engine) => engine.name);
  const stored = {
    priority: [...new Set([...policy.priority.filter((name) => names.includes(name)), ...names])],
    fallback: policy.fallback,
    size_threshold: policy.size_threshold / MB,
    ...Object.fromEntries(Object.entries(policy.engines).map(([name, isOn]) => [`engines.${name}`, isOn])),
  };
  const form = useEdits({ ...Object.fromEntries(names.map((name) => [`engines.${name}`, true])), ...stored }, family);
  /** @type {string[]} */
  const order = form.values.priority;

  /** @param {Record<string, any>} changes */
  function write(changes) {
    const bytes = "size_threshold" in changes && { size_threshold: Math.round(changes.size_threshold * MB) };
    return patch("settings", { conversion: { [family]: { ...nested(changes), ...bytes } } });
  }
  /** @type {(name: string, index: number) => unknown} */
  function row(name, index) {
    const raise = () => form.set({ priority: order.toSpliced(index - 1, 2, name, order[index - 1]) });
    const isOff = engines.some((engine) => engine.name === name && !engine.enabled);
    return html`
      <li key=${name}>
        <${CheckField} name="engines.${name}" label=${name} help=${isOff && "Switched off everywhere"} />
        ${index > 0 && html`<${Button} look="small" label="Move up ${name}" onClick=${raise}>Move up<//>`}
      </li>
    `;
  }
  const hasEngine = engines.some((engine) => engine.enabled && form.values[`engines.${engine.name}`]);
  const fallback = html`
    <${CheckField} name="fallback" label="Fall back on the next engine" />
    <${NumberField} name="size_threshold" label="Size limit for degraded results, in MB" required min=${0} />
  `;
  return html`
    <${Card} title=${family === "pdf" ? "PDF" : title(family)}>
      <${Form} form=${form} look="single" within="conversion.${family}" actions=${html`<button>Save</button>`}
        onSubmit=${() => form.save(write)}>
        <ol class="convert-list">${order.map(row)}</ol>
        ${!hasEngine && html`<${Notice} tone="warn">With no engine, these documents fail.<//>`}
        ${engines.length > 1 && fallback}
      <//>
    <//>
  `;
}
