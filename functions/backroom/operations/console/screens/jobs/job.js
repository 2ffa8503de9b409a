// One job: what it worked on, each attempt, and its results.

import { html } from "htm/preact";
import { href, useRemembered } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { Card, Facts, Heading, Time } from "../../components/layout.js";
import { Loaded, Table } from "../../components/lists.js";
import { Badge, ErrorNotice } from "../../components/notices.js";
import { hasEnded, path } from "../../data/api.js";
import { useGet } from "../../data/loading.js";
import { formatDuration, formatSize } from "../../locale/numbers.js";
import { reword } from "../conversion/options.js";
import { ConversionOutcome, needsPassword } from "../conversion/result.js";
import { deleteJob, retryJob } from "./actions.js";
import { FileButtons } from "./files.js";
import { Metadata } from "./metadata.js";
import { filesOf, jobName, resultOf } from "./results.js";

/** @type {Record<string, string | undefined>} */
const OUTCOMES = { permanent: "failed", retryable: "failed for now" };

/** @type {Record<string, (attempt: Api.AttemptRecord) => unknown>} */
const ATTEMPT_COLUMNS = {
  Started: (attempt) => html`<${Time} at=${attempt.started_at} />`,
  Engine: (attempt) => attempt.engine,
  Outcome: (attempt) => html`<${Badge} state=${attempt.outcome}>${OUTCOMES[attempt.outcome]}<//>`,
  Took: (attempt) => formatDuration(attempt.ms),
  Cause: ({ error }) => (error ? html`${reword(error.detail)} <code>${error.code}</code>` : "–"),
};

/** @type {Record<string, (file: Api.File) => unknown>} */
const FILE_COLUMNS = {
  File: (file) => file.name,
  Size: (file) => formatSize(file.size),
  Actions: (file) => html`<div class="row"><${FileButtons} file=${file} look="small" /></div>`,
};

/** @param {{id: string}} props */
export function JobScreen({ id }) {
  const loading = useGet(path`jobs/${id}`, {}, (loaded) => (hasEnded(loaded) ? 10 : 1));
  /** @type {Api.JobView | undefined} */
  const job = loading.data;
  const mayRetry = job?.status === "failed" && !needsPassword(job); // a password has a form of its own
  const about = html`${job && `A ${job.kind} job · `}<code>${id}</code>`;
  return html`
    <${Heading} title=${job ? jobName(job) : "Job"} about=${about} back=${["Jobs", href("jobs")]}>
      ${mayRetry && html`<${Button} look="primary" onClick=${() => retryJob(job)}>Retry<//>`}
      ${job && html`<${Button} onClick=${() => deleteJob(job)}>Delete<//>`}
    <//>
    <${Loaded} from=${loading} messages=${{ not_found: "There is no such job. It may have been deleted" }}>
      ${(/** @type {Api.JobView} */ loaded) => html`<${Job} job=${loaded} />`}
    <//>
  `;
}

/** @param {{job: Api.JobView}} props */
function Job({ job }) {
  const { pages, cached } = resultOf(job);
  /** @type {Api.File[]} */
  const sources = useGet(job.submission ? null : path`jobs/${job.id}/sources`, {}, 60).data?.items ?? [];
  const facts = {
    Status: html`<${Badge} state=${job.status} />`,
    "Part of": job.submission && html`<a href=${href("submissions", job.submission)}>${jobName(job)}</a>`,
    "Price change": job.change && html`<a href=${href("changes", job.change)}>Its report</a>`,
    Pages: pages,
    Result: cached ? "From the cache" : null,
    Priority: job.priority,
    Accepted: html`<${Time} at=${job.created_at} />`,
    Ended: html`<${Time} at=${job.ended_at} />`,
  };
  const attempts = job.attempts.length
    ? html`<${Table} columns=${ATTEMPT_COLUMNS} items=${job.attempts} />`
    : html`<p class="muted">It has not started yet.</p>`;
  return html`
    ${job.kind === "conversion" ? html`<${ConversionOutcome} job=${job} />` : html`<${ErrorNotice} error=${job.error} />`}
    <${Card}><${Facts} facts=${facts} /><${Metadata} metadata=${job.metadata} /><//>
    <${Files} title="Made from" files=${sources} />
    <${Files} title="Results" files=${filesOf(job)} />
    <${Card} title="Attempts">${attempts}<//>
  `;
}

/** @param {{title: string, files: Api.File[]}} props */
function Files({ title, files }) {
  const [shown, setShown] = useRemembered(title, 10);
  if (!files.length) return null;
  const more = html`<div><${Button} onClick=${() => setShown(Infinity)}>Show all ${files.length}<//></div>`;
  return html`
    <${Card} title=${title}>
      <${Table} columns=${FILE_COLUMNS} items=${files.slice(0, shown)} />
      ${files.length > shown && more}
    <//>
  `;
}
