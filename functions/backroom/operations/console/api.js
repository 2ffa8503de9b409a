// The public API, which is all that the console uses. The key is kept for this tab only.

export const root = new URL("..", import.meta.url).href;
export const session = {
  me: null,
  get key() {
    return sessionStorage.getItem(root);
  },
  set key(value) {
    value ? sessionStorage.setItem(root, value) : sessionStorage.removeItem(root);
  },
  may: (scope) => ["admin", scope, scope.split(":")[0]].some((each) => session.me.scopes.includes(each)),
};

/** A refusal or a failed job as an Error. `errors` are its `{path, code, detail}` about single fields, rows or elements. */
export const refusal = ({ detail, code, errors = [] }) => Object.assign(new Error(detail), { code, errors });

/** For `.catch`, where a form's fields are at `path` in the request: makes the paths in `errors` relative to that. */
export const within = (path) => (error) => {
  const isInside = (each) => each.path === path || each.path.startsWith(`${path}.`);
  error.errors = error.errors?.map((each) => (isInside(each) ? { ...each, path: each.path.slice(path.length + 1) } : each));
  throw error;
};

async function reach(url, options) {
  const reply = await fetch(url, options).catch(() => {
    throw refusal({ code: "unreachable", detail: "the stack cannot be reached; check that it is running" });
  });
  if (reply.ok) return reply;
  if (reply.status === 401 && session.me) dispatchEvent(new Event("signout"));
  const problem = await reply.json().catch(() => ({}));
  throw refusal({ code: "http_error", detail: `the stack answered HTTP ${reply.status}`, ...problem });
}

/** `path` is a string, or its segments with an object for the query at the end. */
export function send(method, path, body) {
  const parts = [path].flat();
  const query = Object.entries(parts.at(-1)?.constructor === Object ? parts.pop() : {});
  const url = new URL(`v1/${[parts[0], ...parts.slice(1).map(encodeURIComponent)].join("/")}`, root);
  url.search = new URLSearchParams(query.filter(([, value]) => value != null && value !== ""));
  const headers = { Authorization: `Bearer ${session.key}`, Accept: "application/json" };
  return reach(url, { method, headers, body: body && JSON.stringify(body) });
}

async function call(method, path, body) {
  const reply = await send(method, path, body);
  return reply.status === 204 ? null : reply.json();
}

export const get = (...path) => call("GET", path);
export const remove = (...path) => call("DELETE", path);
export const post = (path, body = {}) => call("POST", path, body);
export const put = (path, body) => call("PUT", path, body);
export const patch = (path, body) => call("PATCH", path, body);

/** Accepted work, once it has completed. Its failure is thrown. */
export async function finish(collection, accepted) {
  const { id } = await accepted;
  for (;;) {
    const work = await get(collection, id, { wait: 10 });
    if (work.status === "failed") throw refusal(work.error);
    if (work.status === "completed") return work;
    await new Promise((resume) => setTimeout(resume, 500));
  }
}

const uploaded = new WeakMap();

/** A file's id. It is sent once, however often it is used. */
export async function upload(file) {
  if (!uploaded.has(file)) {
    const { id, url } = await post("uploads", { name: file.name, size: file.size });
    await reach(url, { method: "PUT", body: file });
    uploaded.set(file, id);
  }
  return uploaded.get(file);
}

/** By a fresh URL, since the one in an earlier reply may have expired. */
export const download = async (file) => location.assign((await get("files", file.id)).url);
