// A submission's items: each copy's pictures and findings, beside what the customer ordered.

import { html } from "htm/preact";
import { href, useRemembered } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { Card, Facts } from "../../../components/layout.js";
import { Loaded } from "../../../components/lists.js";
import { Badge, Notice } from "../../../components/notices.js";
import { get, hasEnded, path } from "../../../data/api.js";
import { useLoad } from "../../../data/loading.js";
import { count } from "../../../locale/numbers.js";
import { retryJob } from "../../jobs/actions.js";
import { FileButtons } from "../../jobs/files.js";
import { Findings } from "../preview/findings.js";
import { valuesOf } from "../preview/values.js";
import { fieldsOfInstance, instanceAt } from "./corrections.js";
import { failureText, hasSeriousFinding, Picture } from "./display.js";

/**
 * @typedef {(target: import("./corrections.js").Target) => Promise<void>} OnCorrect
 * @typedef {{submission: Api.Submission, onCorrect: OnCorrect}} ItemsProps
 */

const SHOWN_AT_FIRST = 10;

/**
 * Shows `total` things by index, a few at a time. Those with a fault come first, so that none is overlooked.
 * @param {object} props
 * @param {string} props.name unique on the screen
 * @param {string} props.noun
 * @param {number} props.total
 * @param {(index: number) => boolean} props.hasFault
 * @param {(index: number) => unknown} props.children
 */
function FaultsFirst({ name, noun, total, hasFault, children }) {
  const indices = [...Array(total).keys()];
  const [shown, setShown] = useRemembered(name, SHOWN_AT_FIRST);
  const faulty = indices.filter(hasFault);
  const visible = [...new Set([...faulty, ...indices])].slice(0, Math.max(shown, faulty.length));
  const more = html`
    <div><${Button} onClick=${() => setShown(visible.length * 2)}>Show more of the ${total} ${noun}<//></div>
  `;
  return html`${visible.map(children)}${total > visible.length && more}`;
}

/** @param {ItemsProps} props */
export function Items(props) {
  const { items } = props.submission;
  /** @param {number} index */
  const hasFault = (index) => Boolean(items[index].error) || items[index].images.some(hasSeriousFinding);
  /** @param {number} index */
  const item = (index) => html`<${Item} key=${items[index].id} ...${props} item=${items[index]} number=${index + 1} />`;
  return html`<${FaultsFirst} name="items" noun="items" total=${items.length} hasFault=${hasFault}>${item}<//>`;
}

/** @param {ItemsProps & {item: Api.Item, number: number}} props */
function Item({ submission, item, number, onCorrect }) {
  const to = path`submissions/${submission.id}/items/${item.id}`;
  const loading = useLoad(() => get(to), [to, submission.revision], 0);
  const failedAt = Number(item.error?.errors?.[0]?.path.match(/instances\[(\d+)\]/)?.[1]);

  /** @param {Api.ItemOrder} order */
  function copies(order) {
    const imagesAt = (/** @type {number} */ index) => item.images.slice(index * order.pages, (index + 1) * order.pages);
    const hasFault = (/** @type {number} */ index) => index === failedAt || imagesAt(index).some(hasSeriousFinding);
    /** @param {number} index */
    function copy(index) {
      const page = imagesAt(index).find(hasSeriousFinding)?.page ?? 1;
      const correct = () => onCorrect({ itemId: item.id, order, index, page });
      return html`
        <${Copy} key=${index} order=${order} index=${index} images=${imagesAt(index)} itemNumber=${number}
          hasFailed=${index === failedAt} onCorrect=${hasEnded(submission) && correct} />
      `;
    }
    const total = order.instances.length;
    return html`<${FaultsFirst} name=${item.id} noun="copies" total=${total} hasFault=${hasFault}>${copy}<//>`;
  }
  const retry = async () => retryJob(await get(path`jobs/${item.id}`));
  const template = loading.data?.template;
  const title = html`Item ${number}${template && html`: <a href=${href("templates", template)}>${template}</a>`}`;
  const hasOwnPdf = item.document && item.document.id !== submission.document?.id && item.images.length > 1;
  return html`
    <${Card} title=${title}>
      <div class="row">
        ${item.status !== "completed" && html`<${Badge} state=${item.status} />`}
        <small>${count(item.images.length, "picture")}</small>
        <a href=${href("jobs", item.id)}>Its job</a>
        ${item.error && html`<${Button} look="small" onClick=${retry}>Retry<//>`}
        ${hasOwnPdf && html`<${FileButtons} file=${item.document} look="small" text="Download its PDF" />`}
      </div>
      ${item.error && html`<${Notice} tone="bad">${failureText(item.error)}<//>`}
      <${Loaded} from=${loading}>${copies}<//>
    <//>
  `;
}

/**
 * @param {object} props
 * @param {Api.ItemOrder} props.order
 * @param {number} props.index
 * @param {Api.Image[]} props.images
 * @param {number} props.itemNumber
 * @param {boolean} props.hasFailed
 * @param {(() => void) | false} props.onCorrect
 */
function Copy({ order, index, images, itemNumber, hasFailed, onCorrect }) {
  const name = `copy ${index + 1} of item ${itemNumber}`;
  /** @param {Api.Image} image */
  const figure = ({ thumbnail, file, page, width, height, engine, findings }) => html`
    <li class="stack" key=${page}>
      <${Picture} file=${thumbnail} alt="Page ${page} of ${name}" />
      <${Findings} findings=${findings} />
      <div class="row">
        ${file ? html`<${FileButtons} file=${file} look="small" />` : html`<${Badge} state="deleted" />`}
        <small>${order.pages > 1 && `Page ${page} · `}${width} × ${height} pixels, by ${engine}</small>
      </div>
    </li>
  `;
  const heading = html`<h3>Copy ${index + 1} ${hasFailed && html`<${Badge} state="failed" />`}</h3>`;
  return html`
    <div class="order-copy stack">
      <div class="order-values">
        <div>${order.instances.length > 1 && heading}<${Facts} facts=${orderedValues(order, index)} /></div>
        ${onCorrect && html`<${Button} label="Correct ${name}" onClick=${onCorrect}>Correct<//>`}
      </div>
      ${images.length > 0 && html`<ul class="tiles order-pages">${images.map(figure)}</ul>`}
    </div>
  `;
}

/**
 * The customer's words and picks, by label. Fields that share a label also show their keys.
 * @param {Api.ItemOrder} order
 * @param {number} index
 */
function orderedValues(order, index) {
  const fields = fieldsOfInstance(order, index).filter((field) => field.group !== "uploads");
  const values = valuesOf(fields, instanceAt(order, index));
  /** @param {(typeof fields)[number]} field */
  const labelOf = ({ name, label, key }) =>
    fields.some((other) => other.label === label && other.name !== name) ? `${label} (${key})` : label;
  return Object.fromEntries(
    fields.flatMap((field) => (values[field.name] ? [[labelOf(field), values[field.name]]] : [])),
  );
}
