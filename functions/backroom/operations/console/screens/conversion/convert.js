// Converting files, each by itself or merged.

import { html } from "htm/preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { href, useRemembered } from "../../app/router.js";
import { Button } from "../../components/button.js";
import { openDialog } from "../../components/dialogs.js";
import { Card, Heading } from "../../components/layout.js";
import { Badge, Notice } from "../../components/notices.js";
import { ApiError, hasEnded, isNotFound, path } from "../../data/api.js";
import { useGet, useLoad } from "../../data/loading.js";
import { FileField, TextField } from "../../forms/fields.js";
import { Form, fieldError, useForm } from "../../forms/form.js";
import { OptionFields, requestOf, reword } from "./options.js";
import { Result } from "./result.js";
import { newInput, start, tasksOf } from "./tasks.js";

/** @import {Input, Run, Task} from "./tasks.js" */

const TYPES = "Word, Excel, PowerPoint, Visio, OpenDocument, CSV, PDF, HTML, Markdown, mail or pictures, up to 200 MB.";
const ENCODINGS = `Such as windows-1252 for Western Europe, windows-1250 for Central Europe, windows-1251 for Cyrillic,
  or gbk for Chinese.`;

export function Convert() {
  const form = useForm({ to: "pdf", merges: false, files: null }, "options");
  const [inputs, setInputs] = useRemembered("inputs", /** @type {Input[]} */ ([]));
  const [runs, setRuns] = useRemembered("runs", /** @type {Record<string, Run | undefined>} */ ({}));
  const [viewed, setViewed] = useRemembered("viewed", 0);
  const { merges } = form.values;
  const tasks = tasksOf(inputs, merges, requestOf(form.values));
  const unstarted = tasks.filter((task) => !runs[task.key]);

  /** @param {Task} task */
  function run(task) {
    const started = start(task);
    started.accepted.catch(showAtOption);
    setRuns((now) => ({ ...now, [task.key]: started }));
  }
  /** @param {unknown} error */
  function showAtOption(error) {
    for (const { path: name, detail } of error instanceof ApiError ? error.errors : []) {
      if (form.fields.has(name)) form.setErrors({ [name]: reword(detail) });
    }
  }

  // Files that are not to be merged are converted as soon as they are chosen, if the options are valid.
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const [choices, setChoices] = useState(0);
  useEffect(() => void (choices && !merges && box.current?.querySelector("form")?.requestSubmit()), [choices]);
  /** @param {(File | string)[]} sources */
  function add(sources) {
    const added = sources.map(newInput);
    form.set({ files: null });
    setInputs((now) => [...now, ...added]);
    setViewed(added[0].id);
    setChoices(choices + 1);
  }

  async function askForUrl() {
    const url = await openDialog("Add a URL", (close) => html`<${UrlForm} onUrl=${close} />`);
    if (typeof url === "string") add([url]);
  }

  /** @param {Task} task */
  function card(task) {
    const [{ id }] = task.inputs;
    return html`
      <${TaskCard} key=${id} task=${task} run=${runs[task.key]} onRun=${() => run(task)}
        isViewed=${tasks.length === 1 || viewed === id} onView=${() => setViewed(id)}
        onRemove=${() => setInputs((now) => now.filter((input) => !task.inputs.includes(input)))} />
    `;
  }
  return html`
    <${Heading} title="Convert" about="Each file gets its own result, unless you merge them.">
      <${Button} onClick=${askForUrl}>Add a URL<//>
      ${inputs.length > 1 && html`<${Button} onClick=${() => setInputs([])}>Clear the list<//>`}
    <//>
    <section class="card" ref=${box}>
      <${Form} form=${form} submit=${unstarted.length > 0 && (merges ? "Merge" : "Convert")}
        onSubmit=${() => unstarted.forEach(run)}>
        <${FileField} name="files" label="Documents" multiple help=${TYPES} onChoose=${add} />
        <${OptionFields} values=${form.values} />
        ${merges && inputs.length > 0 && html`<${MergeOrder} inputs=${inputs} onChange=${setInputs} />`}
      <//>
    </section>
    ${tasks.filter((task) => !merges || runs[task.key]).map(card)}
  `;
}

/** @param {{onUrl: (url: string) => void}} props */
function UrlForm({ onUrl }) {
  const form = useForm({ url: "" });
  function submit() {
    if (!/^https?:\/\/./.test(form.values.url)) throw fieldError("url", "Start it with https:// or http://");
    onUrl(form.values.url);
  }
  return html`
    <${Form} form=${form} look="single" submit="Add" onSubmit=${submit}>
      <${TextField} name="url" label="URL" required help="Of a document or a web page" />
    <//>
  `;
}

/** @param {{inputs: Input[], onChange: (inputs: Input[]) => void}} props */
function MergeOrder({ inputs, onChange }) {
  /** @type {(input: Input, index: number) => unknown} */
  function row(input, index) {
    const { name } = input;
    const raise = () => onChange(inputs.toSpliced(index - 1, 2, input, inputs[index - 1]));
    return html`
      <li key=${input.id}>
        <span>${index + 1}. ${name}</span>
        ${index > 0 && html`<${Button} look="small" label="Move up ${name}" repeats onClick=${raise}>Move up<//>`}
        <${Button} look="small" label="Remove ${name}" onClick=${() => onChange(inputs.toSpliced(index, 1))}>Remove<//>
      </li>
    `;
  }
  return html`<ol class="wide convert-list" aria-label="The order of the merge">${inputs.map(row)}</ol>`;
}

/**
 * @param {{task: Task, run?: Run, isViewed: boolean, onRun: () => void, onView: () => void, onRemove: () => void}} props
 */
function TaskCard({ task, run, isViewed, onRun, onView, onRemove }) {
  const accepted = useLoad(async () => run?.accepted, run?.id ?? null, 0);
  const jobId = accepted.data?.id;
  const loading = useGet(jobId ? path`jobs/${jobId}` : null, {}, pollSeconds);
  const isGone = isNotFound(loading.error);
  /** @type {Api.JobView | undefined} */
  const job = isGone ? undefined : loading.data;
  const result = /** @type {Api.ConversionResult | null} */ (job?.status === "completed" ? job.result : null);
  const fault = accepted.error ?? (isGone ? new Error("its job has been deleted") : null);
  const error = job?.error ?? (fault && { code: "", errors: [], ...fault, detail: fault.message });
  const state = error
    ? "failed"
    : result?.degraded
      ? "degraded"
      : (job?.status ?? (run ? "uploading" : "not converted"));

  const codes = [error, ...(error?.errors ?? []), ...(result?.warnings ?? [])].map((each) => each?.code ?? "");
  const asks = {
    password: codes.some((code) => code.startsWith("password_")),
    encoding: codes.some((code) => code.startsWith("encoding_")) || Boolean(error && task.inputs[0].answers?.encoding),
  };
  return html`
    <${Card} title=${task.name}>
      <div class="row">
        <${Badge} state=${state} tone=${state === "uploading" ? "busy" : undefined} />
        ${job && html`<a href=${href("jobs", job.id)}>Its job</a>`}
        <${Button} look="small" label="Remove ${task.name}" onClick=${onRemove}>Remove<//>
      </div>
      ${error && html`<${Notice} tone="bad">${reword(error.detail)}<//>`}
      ${(error || asks.encoding) && html`<${RetryForm} task=${task} asks=${asks} onRun=${onRun} />`}
      ${result && html`<${Result} job=${job} password=${task.request.result_password} isViewed=${isViewed} onView=${onView} />`}
    <//>
  `;
}

/**
 * A job that is in a queue is polled less often, since there may be many.
 * @param {Api.JobView} job
 */
function pollSeconds(job) {
  if (hasEnded(job)) return 0;
  return job.status === "pending" && Date.now() - Date.parse(job.created_at) > 5000 ? 4 : 0.7;
}

/**
 * Asks for what a file needs, and converts it again.
 * @param {{task: Task, asks: {password: boolean, encoding: boolean}, onRun: () => void}} props
 */
function RetryForm({ task, asks, onRun }) {
  const form = useForm({ ...task.inputs[0].answers });
  function submit() {
    for (const input of task.inputs) input.answers = form.values;
    onRun();
  }
  return html`
    <${Form} form=${form} submit="Convert again" onSubmit=${submit}>
      ${asks.password && html`<${TextField} name="password" label="Password" type="password" required />`}
      ${asks.encoding && html`<${TextField} name="encoding" label="Encoding" help=${ENCODINGS} wide />`}
    <//>
  `;
}
