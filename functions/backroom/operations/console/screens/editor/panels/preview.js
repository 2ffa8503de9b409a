// The server's preview of the unsaved design, filled with sample values, and what it finds.

import * as mdi from "@mdi/js";
import { html } from "htm/preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Button } from "../../../components/button.js";
import { openDialog } from "../../../components/dialogs.js";
import { Notice } from "../../../components/notices.js";
import { calculate } from "../../../data/api.js";
import { Form, useForm } from "../../../forms/form.js";
import { fieldsOf, sampleValues, sendInstance, ValueFields } from "../../composition/preview/values.js";
import { scenesOf } from "../model/design.js";
import { Icon, IconButton } from "./icons.js";
import { fromError, fromFinding } from "./problems.js";

/**
 * @import {ValueField, Values} from "../../composition/preview/values.js"
 * @import {Design} from "../model/design.js"
 * @import {Workspace} from "../model/workspace.js"
 * @import {Problem} from "./problems.js"
 * @typedef {ReturnType<typeof usePreview>} Preview
 * @typedef {{inputs: unknown[], fields: ValueField[], image?: string, problems: Problem[], mayRetry?: boolean}} Outcome
 */

const PAUSE_MS = 350;
const SIZE = 1000;

/**
 * Follows the design. The last picture stays, dimmed, until the next is there, and a late reply is dropped.
 * @param {Workspace} workspace
 * @param {import("../model/media.js").Media} media
 * @param {Error} [saveError] why this design could not be saved
 */
export function usePreview({ design, pageIndex }, media, saveError) {
  const form = useForm(/** @type {Values} */ ({}));
  const [tries, setTries] = useState(0);
  const [outcome, setOutcome] = useState(/** @type {Outcome} */ ({ inputs: [], fields: [], problems: [] }));
  const queue = useRef(Promise.resolve());
  const inputs = [design, pageIndex, form.values, tries];

  useEffect(() => {
    let isWanted = true;
    async function draw() {
      if (!isWanted) return;
      let { fields } = outcome;
      try {
        const { slots, variables } = await calculate("drafts/slots", design);
        fields = fieldsOf(slots, variables);
        const request = { design, template: media.template, page: pageIndex + 1, size: SIZE };
        /** @type {Api.Preview} */
        const { image, findings } = await sendInstance(fields, withSamples(fields, form.values, design), (instance) =>
          calculate("drafts/previews", { ...request, ...instance }),
        );
        if (isWanted)
          setOutcome({ inputs, fields, image, problems: findings.map((each) => fromFinding(each, pageIndex)) });
      } catch (thrown) {
        const error = /** @type {Error & {status?: number}} */ (thrown);
        if (isWanted)
          setOutcome({ inputs, fields, problems: [fromError(error, design)], mayRetry: error.status !== 422 });
      }
    }
    const timer = setTimeout(() => {
      queue.current = queue.current.then(draw);
    }, PAUSE_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, inputs);

  const isCurrent = inputs.every((each, index) => each === outcome.inputs[index]);
  const found = outcome.problems;
  const refused = saveError ? [fromError(saveError, design)] : [];
  const problems = [...refused, ...found.filter((each) => each.detail !== refused[0]?.detail)];
  // After an edit, an old position may be another element's.
  const marked = (isCurrent ? problems : refused).flatMap(({ place }) =>
    place?.page === pageIndex && place.position.length ? [place.position] : [],
  );
  return { ...outcome, problems, marked, isCurrent, form, retry: () => setTries(tries + 1) };
}

/**
 * What the user has not filled in is the design's own sample, also in a slot that would vanish without a value.
 * @type {(fields: ValueField[], given: Values, design: Design) => Values}
 */
function withSamples(fields, given, design) {
  const shown = fields.map((each) => {
    const wouldVanish = each.slot?.hide_if_empty && !each.isRare && !each.property;
    return wouldVanish ? { ...each, required: true } : each;
  });
  const values = sampleValues(shown);
  for (const { name, group, slot, property = "" } of fields) {
    const ownPhoto = group === "uploads" && values[name] && design.assets?.[slot?.sample ?? ""];
    const isOffered = group !== "choices" || slot?.choices[property].includes(given[name]);
    values[name] = (isOffered ? given[name] : null) ?? (ownPhoto || values[name]);
  }
  return values;
}

/** @param {{workspace: Workspace, preview: Preview}} props */
export function PreviewPanel({ workspace, preview: { image, problems, isCurrent, mayRetry, retry } }) {
  const picture = html`<img src=${image} alt="The page as it will print" />`;
  const enlarge = () => openDialog("Print preview", () => html`<div class="stage">${picture}</div>`, { wide: true });
  /** @param {Problem} problem */
  const notice = ({ title, detail, tone, place }) => html`
    <${Notice} tone=${tone}>
      <strong>${title}.</strong> ${detail}${" "}
      ${place && html`<${Button} look="small" onClick=${() => workspace.goTo(place)}>Show<//>`}
    <//>
  `;
  const isOneOfMany = scenesOf(workspace.design).length > 1;
  const allClear = html`
    <p class="editor-clear"><${Icon} path=${mdi.mdiCheckCircle} />No problems found${isOneOfMany && " on this page"}</p>
  `;
  return html`
    <div class="editor-heading">
      <h2>Print preview</h2>
      <${IconButton} icon=${mdi.mdiArrowExpand} label="Enlarge the preview" disabled=${!image} onClick=${enlarge} />
    </div>
    <div class="stage" aria-busy=${!isCurrent}>
      ${image ? picture : mayRetry && html`<${Button} onClick=${retry}>Try again<//>`}
    </div>
    <div class="editor-problems" inert=${!isCurrent}>${problems.length ? problems.map(notice) : image && allClear}</div>
  `;
}

/** @param {{preview: Preview}} props */
export function SampleValues({ preview: { fields, form } }) {
  // A field that is optional would say what an order prints without it, but here the sample stands in.
  const plain = fields.map((each) => ({ ...each, required: true }));
  const about = fields.length
    ? "Try what a customer might give, such as a long name. Only the preview shows it."
    : "Add a photo or a text for the customer, and try it here.";
  return html`
    <div class="editor-group">
      <small>${about}</small>
      <${Form} form=${form} look="single" onSubmit=${() => {}}>
        <${ValueFields} fields=${plain} values=${form.values} />
      <//>
    </div>
  `;
}
