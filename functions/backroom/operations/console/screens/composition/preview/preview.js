// The server's preview of a form's values, with its findings. It follows the form as the user types.

import { html } from "htm/preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "../../../components/button.js";
import { Empty } from "../../../components/layout.js";
import { describeError, ErrorNotice } from "../../../components/notices.js";
import { ApiError } from "../../../data/api.js";
import { useDebounced, useLoad } from "../../../data/loading.js";
import { Findings } from "./findings.js";
import { missingFields, sendInstance, VALUE_MESSAGES } from "./values.js";

/** @import {Instance, ValueField} from "./values.js" */

const TYPING_PAUSE_MS = 300;
const SIZE = 1000;

/** @type {WeakMap<File, number>} */
const fileNumbers = new WeakMap();

/** A replacer for JSON.stringify, by which two chosen files always differ. @type {(key: string, value: any) => any} */
function numberFiles(_, value) {
  if (value instanceof File && !fileNumbers.has(value)) fileNumbers.set(value, Math.random());
  return value instanceof File ? fileNumbers.get(value) : value;
}

/**
 * An error about one value is also shown beside its field in `form`.
 * @param {object} props
 * @param {ValueField[]} props.fields
 * @param {import("../../../forms/form.js").FormState} props.form
 * @param {(request: Instance & {page: number, size: number}) => Promise<Api.Preview>} props.draw
 * @param {unknown} props.version all else that `draw` depends on, as JSON values
 * @param {number} props.pages
 * @param {number} [props.firstPage] the one to start on
 * @param {string} props.alt
 */
export function Preview({ fields, form, draw, version, pages, firstPage = 1, alt }) {
  const [chosenPage, setPage] = useState(firstPage);
  const page = Math.min(chosenPage, pages);
  const missing = missingFields(fields, form.values);
  const inputs = JSON.stringify([fields.map((each) => form.values[each.name]), version, page], numberFiles);
  const isSettled = useDebounced(inputs, TYPING_PAUSE_MS) === inputs;
  const { data, error, refresh } = useLoad(
    () => sendInstance(fields, form.values, (instance) => draw({ ...instance, page, size: SIZE })),
    isSettled && !missing.length ? inputs : null,
    0,
  );

  const fault = error instanceof ApiError ? error.errors[0] : undefined;
  const faulty = fields.find((each) => each.name === fault?.path);
  const needed = faulty && fault?.code === "missing_value" ? [faulty] : missing;
  useEffect(() => {
    if (!faulty || needed.length) return;
    form.setErrors({ [faulty.name]: describeError(fault, VALUE_MESSAGES) });
    return () => form.setErrors(({ [faulty.name]: _, ...others }) => others);
  }, [error]);

  function content() {
    const labels = needed.map((each) => each.label).join(", ");
    if (labels) return html`<${Empty} title="Fill it in to see it">It still needs: ${labels}.<//>`;
    if (faulty) return html`<${Empty} title="This cannot be printed">${describeError(fault, VALUE_MESSAGES)}<//>`;
    if (error) return html`<${Button} onClick=${refresh}>Draw the preview again<//>`;
    return data && html`<img src=${data.image} alt=${alt} />`;
  }
  const none = pages > 1 ? "No findings on this page." : undefined;
  return html`
    <div class="stage preview-stage" aria-busy=${!(data || error || needed.length)}>${content()}</div>
    ${pages > 1 && html`<${Pager} page=${page} pages=${pages} onTurn=${setPage} />`}
    ${!faulty && html`<${ErrorNotice} error=${error} messages=${VALUE_MESSAGES} />`}
    ${data && html`<${Findings} findings=${data.findings} none=${none} />`}
  `;
}

/** @param {{page: number, pages: number, onTurn: (page: number) => void}} props */
const Pager = ({ page, pages, onTurn }) => html`
  <div class="row centre">
    <${Button} repeats look="small" onClick=${() => onTurn(Math.max(1, page - 1))}>Previous page<//>
    <span role="status">Page ${page} of ${pages}</span>
    <${Button} repeats look="small" onClick=${() => onTurn(Math.min(pages, page + 1))}>Next page<//>
  </div>
`;
