// The list of jobs.

import { html } from "htm/preact";
import { href } from "../../app/router.js";
import { Card, Empty, Heading, Time } from "../../components/layout.js";
import { PagedTable } from "../../components/lists.js";
import { Badge } from "../../components/notices.js";
import { mayUse } from "../../data/session.js";
import { SelectField, TextField } from "../../forms/fields.js";
import { Filters } from "../../forms/filters.js";
import { title } from "../../locale/words.js";
import { jobName, resultOf } from "./results.js";

export const JOB_KINDS = ["composition", "conversion", "pricing"];
const STATUSES = ["pending", "processing", "completed", "failed"];

/** @type {Record<string, (job: Api.JobView) => unknown>} */
const COLUMNS = {
  Job: (job) => html`<a href=${href("jobs", job.id)}>${jobName(job)}</a>`,
  Pipeline: (job) => job.kind,
  Status: (job) => html`<${Badge} state=${resultOf(job).degraded ? "degraded" : job.status} />`,
  Cause: (job) => (job.error ? title(job.error.code) : "–"),
  Attempts: (job) => job.attempts.length,
  Accepted: (job) => html`<${Time} at=${job.created_at} />`,
  Actions: (job) => job.submission && html`<a href=${href("submissions", job.submission)}>Its order</a>`,
};

/** @param {import("../../app/router.js").ScreenProps} props */
export function JobList({ query }) {
  const { q, kind, status } = query;
  const empty =
    q || kind || status
      ? html`<${Empty} title="No job matches">Try a shorter part of the name, or a wider filter.<//>`
      : html`<${Empty} title="No jobs yet">Each conversion, item of an order and pricing file is one.<//>`;
  const byId = q && /^job_\w{20,}$/.test(q) && html`<p><a href=${href("jobs", q)}>Open the job with this id</a></p>`;
  return html`
    <${Heading} title="Jobs" about="Newest first." />
    <${Filters} query=${query}>
      <${TextField} name="q" label="File name, order number or id" type="search" />
      <${SelectField} name="kind" label="Pipeline" choices=${[["", "All"], ...JOB_KINDS.filter((each) => mayUse(each))]} />
      <${SelectField} name="status" label="Status" choices=${[["", "All"], ...STATUSES]} />
    <//>
    <${Card}><${PagedTable} path="jobs" query=${{ q, kind, status }} empty=${byId || empty} columns=${COLUMNS} /><//>
  `;
}
