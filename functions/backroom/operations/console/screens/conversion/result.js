// A conversion's result, on the Convert screen and on its job, and retrying a job with its passwords.

import { html } from "htm/preact";
import { useState } from "preact/hooks";
import { href, useRemembered } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { Card } from "../../components/layout.js";
import { Table } from "../../components/lists.js";
import { Notice } from "../../components/notices.js";
import { ApiError, path, post } from "../../data/api.js";
import { download } from "../../data/files.js";
import { TextField } from "../../forms/fields.js";
import { Form, useForm } from "../../forms/form.js";
import { count, formatDuration, formatNumber, sum } from "../../locale/numbers.js";
import { reword } from "./options.js";
import { canView, Viewer } from "./viewer.js";

const SHOWN_FILES = 6;
const ELSEWHERE = " under Convert";

/** @type {Record<string, (source: Api.MergedSource) => unknown>} */
const SOURCE_COLUMNS = {
  File: (source) => source.name,
  "From page": (source) => formatNumber(source.first_page),
  Pages: (source) => formatNumber(source.pages),
  Engine: (source) => source.engine,
};

/** @param {Api.JobView} job */
const resultOf = (job) => /** @type {Api.ConversionResult} */ (job.result);

/** @param {{job: Api.JobView, password?: string, isViewed: boolean, onView: () => void}} props */
export function Result({ job, password, isViewed, onView }) {
  const result = resultOf(job);
  const { files, pages, engine, cached } = result;
  const took = cached ? "from the cache" : `in ${formatDuration(sum(job.attempts, (attempt) => attempt.ms ?? 0))}`;
  /** @param {Api.File} file */
  const button = (file) => html`<${Button} onClick=${() => download(file)}>Download ${file.name}<//>`;
  return html`
    <${Warnings} result=${result} />
    <div class="row">
      ${files.slice(0, SHOWN_FILES).map(button)}
      ${files.length > SHOWN_FILES && html`<a href=${href("jobs", job.id)}>All ${count(files.length, "file")}</a>`}
      ${!isViewed && canView(result) && html`<${Button} onClick=${onView}>View the pages<//>`}
      <small>${count(pages, "page")} by ${engine}, ${took}</small>
    </div>
    ${isViewed && canView(result) && html`<${Viewer} key=${job.id} result=${result} password=${password} />`}
  `;
}

/** @param {{result: Api.ConversionResult, place?: string}} props */
function Warnings({ result: { degraded, engine, sources = [], warnings }, place }) {
  const maker = sources.length ? "A fallback engine made part of it" : `The fallback engine ${engine} made it`;
  const others = warnings.filter((each) => each.code !== "degraded" || sources.length);
  return html`
    ${degraded && html`<${Notice} tone="warn">This result is degraded. ${maker}, so its layout may differ.<//>`}
    ${others.map((each) => html`<${Notice} tone="warn">${reword(each.detail, place)}<//>`)}
  `;
}

/**
 * What the job screen shows of a conversion: its error or warnings, and its pages.
 * @param {{job: Api.JobView}} props
 */
export function ConversionOutcome({ job }) {
  const [isViewed, setViewed] = useRemembered("viewed", false);
  if (needsPassword(job)) return html`<${RetryWithPassword} job=${job} />`;
  if (job.error) return html`<${Notice} tone="bad">${reword(job.error.detail, ELSEWHERE)}<//>`;
  if (job.status !== "completed") return null;
  const result = resultOf(job);
  const pages = isViewed
    ? html`<${Viewer} result=${result} />`
    : html`<div><${Button} onClick=${() => setViewed(true)}>View the pages<//></div>`;
  return html`
    <${Warnings} result=${result} place=${ELSEWHERE} />
    ${canView(result) && html`<${Card} title="Pages">${pages}<//>`}
    ${result.sources && html`<${Card} title="Merged"><${Table} columns=${SOURCE_COLUMNS} items=${result.sources} /><//>`}
  `;
}

/** @param {Api.JobView} job */
export const needsPassword = (job) => Boolean(job.error?.code.startsWith("password_"));

/** @param {{errors?: Api.FieldError[]} | null} error */
const isAboutResult = (error) => Boolean(error?.errors?.some((each) => each.path === "result_password"));

/** @param {{job: Api.JobView}} props */
function RetryWithPassword({ job }) {
  const form = useForm({});
  const [protectsResult, setProtectsResult] = useState(isAboutResult(job.error));
  async function retry() {
    try {
      await post(path`jobs/${job.id}/retry`, form.values);
    } catch (error) {
      if (protectsResult || !(error instanceof ApiError && isAboutResult(error))) throw error;
      setProtectsResult(true);
    }
  }
  const forResult = html`
    <${TextField} name="result_password" label="Protect the PDF with" type="password" required
      help="This job protects its result, and forgot that password when it failed." />
  `;
  return html`
    <${Notice} tone="bad">${reword(job.error?.detail ?? "")}<//>
    <${Card}>
      <${Form} form=${form} submit="Retry" onSubmit=${retry}>
        <${TextField} name="password" label="Password" type="password" required=${!isAboutResult(job.error)}
          help="The one that opens the file" />
        ${protectsResult && forResult}
      <//>
    <//>
  `;
}
