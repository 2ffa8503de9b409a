// One submission: its review, pictures, files and history.

import { html } from "htm/preact";
import { go, href } from "../../../app/router.js";
import { Button } from "../../../components/button.js";
import { confirm } from "../../../components/dialogs.js";
import { Card, Facts, Heading, Time } from "../../../components/layout.js";
import { Loaded } from "../../../components/lists.js";
import { Badge, toast } from "../../../components/notices.js";
import { finish, hasEnded, path, remove, send } from "../../../data/api.js";
import { useGet } from "../../../data/loading.js";
import { count } from "../../../locale/numbers.js";
import { capitalise } from "../../../locale/words.js";
import { FileButtons } from "../../jobs/files.js";
import { Metadata } from "../../jobs/metadata.js";
import { correct, redraw } from "./corrections.js";
import { imagesOf, orderName, reasonText } from "./display.js";
import { Items } from "./items.js";
import { Review, useSeenVersion } from "./review.js";

/** @param {{id: string, inQueue: boolean}} props */
export function SubmissionScreen({ id, inQueue }) {
  const loading = useGet(path`submissions/${id}`, {}, (submission) => (hasEnded(submission) ? 10 : 1));
  const title = loading.data ? capitalise(orderName(loading.data)) : "Order";
  const back = ["Submissions", href("submissions", { review: inQueue ? "waiting" : null })];
  return html`
    <${Heading} title=${title} about=${html`<code>${id}</code>`} back=${back} />
    <${Loaded} from=${loading} messages=${{ not_found: "There is no such order. It may have been deleted" }}>
      ${(/** @type {Api.Submission} */ loaded) => html`<${Submission} submission=${loaded} inQueue=${inQueue} />`}
    <//>
  `;
}

/** @param {{submission: Api.Submission, inQueue: boolean}} props */
function Submission({ submission, inQueue }) {
  const { id, status, document: pdf } = submission;
  const seen = useSeenVersion(submission);
  /** @param {Promise<unknown>} dialog */
  async function recompose(dialog) {
    if (!(await dialog)) return;
    seen.expect(1);
    toast("Drawing it again. It will then wait for approval");
  }
  /** @type {import("./items.js").OnCorrect} */
  const onCorrect = (target) => recompose(correct(submission, target));
  const facts = { Accepted: html`<${Time} at=${submission.created_at} />`, Revision: submission.revision };
  return html`
    <div class="order-layout">
      <${Review} submission=${submission} seen=${seen} inQueue=${inQueue} />
      <div class="order-items stack"><${Items} submission=${submission} onCorrect=${onCorrect} /></div>
      <div class="stack">
        <${Card} title="The whole order">
          <${Facts} facts=${facts} />
          <${Metadata} metadata=${submission.metadata} />
          ${pdf && html`<div class="row"><${FileButtons} file=${pdf} text="Download PDF" /></div>`}
          <div class="row">
            ${status === "completed" && html`<${Button} onClick=${() => saveZip(id)}>Download ZIP<//>`}
            ${hasEnded(submission) && html`<${Button} onClick=${() => recompose(redraw(submission))}>Draw again<//>`}
            <${Button} onClick=${() => erase(submission)}>Delete the order<//>
          </div>
        <//>
        ${submission.reviews.length > 0 && html`<${History} reviews=${submission.reviews} />`}
      </div>
    </div>
  `;
}

/** @param {{reviews: Api.ReviewRecord[]}} props */
function History({ reviews }) {
  /** @param {Api.ReviewRecord} record */
  function entry(record) {
    const { review, revision, reviewer, created_at } = record;
    const by = reviewer ? `by ${reviewer}` : "automatically";
    return html`
      <li>
        <div class="row">
          <${Badge} state=${review}>${review === "waiting" ? "held" : review}<//>
          <small>Revision ${revision}${created_at && `, ${by}`}</small>
        </div>
        <p>${reasonText(record)}</p>
        ${created_at && html`<small><${Time} at=${created_at} /></small>`}
      </li>
    `;
  }
  return html`<${Card} title="History"><ol class="stack">${reviews.toReversed().map(entry)}</ol><//>`;
}

/** @param {string} id @returns {Promise<void>} */
async function saveZip(id) {
  const reply = await send("GET", path`submissions/${id}/zip`);
  if (reply.status === 202) {
    toast("Packing the ZIP file");
    await finish("jobs", await reply.json());
    return saveZip(id);
  }
  reply.body?.cancel(); // the browser saves it from where the redirect led, without holding it in memory
  location.assign(reply.url);
}

/** @param {Api.Submission} submission */
async function erase(submission) {
  const contents = `${count(submission.items.length, "item")}, ${count(imagesOf(submission).length, "picture")}`;
  const isDeleted = await confirm({
    title: `Delete ${orderName(submission)}?`,
    consequence: `Its ${contents}, its history and the customer's photos are erased for good. Your shop is not told.`,
    action: "Delete",
    run: () => remove(path`submissions/${submission.id}`),
  });
  if (isDeleted) go("submissions");
}
