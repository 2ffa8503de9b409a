// The widget's requests to the stack that served this script.

const STACK = new URL(".", import.meta.url);
const TIMEOUT_MS = 35_000; // the server gives up at 30 s

/** The server refused a request, or could not be reached. Then `status` is 0. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {{code?: string, detail?: string, errors?: {path: string}[]}} problem
   * @param {number} retrySeconds
   */
  constructor(status, problem, retrySeconds = 0) {
    super(problem.detail ?? "the server cannot be reached, or the key does not allow this page's origin");
    this.status = status;
    this.code = problem.code ?? "offline";
    this.path = problem.errors?.[0]?.path ?? "";
    this.retrySeconds = retrySeconds;
  }

  /** Whether the same request may succeed in a moment. */
  get isTemporary() {
    return this.status === 0 || this.code === "rate_limited" || (this.status >= 500 && this.status !== 507);
  }
}

/**
 * Any other exception is a bug, and is thrown again.
 * @param {unknown} error
 */
export function asApiError(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

export class Client {
  /** @param {string} key a publishable key */
  constructor(key) {
    this.key = key;
  }

  /**
   * @param {string} path
   * @param {object} body
   * @returns {Promise<any>}
   */
  async post(path, body) {
    const headers = { Authorization: `Bearer ${this.key}`, "Content-Type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
    const reply = await fetch(new URL(`v1/${path}`, STACK), request).catch(() => null);
    const content = await reply?.json().catch(() => null);
    if (reply?.ok && content) return content;
    throw new ApiError(reply?.ok ? 0 : (reply?.status ?? 0), content ?? {}, Number(reply?.headers.get("Retry-After")));
  }

  /**
   * Like `post`, but tries again twice after a temporary error.
   * @param {string} path
   * @param {object} body
   */
  async postWithRetries(path, body) {
    for (let tries = 1; ; tries++) {
      try {
        return await this.post(path, body);
      } catch (error) {
        if (!(error instanceof ApiError && error.isTemporary) || tries === 3) throw error;
        await new Promise((resolve) => setTimeout(resolve, 1000 * (error.retrySeconds || tries)));
      }
    }
  }

  /**
   * Sends the file straight to the bucket, and gives its id.
   * @param {File} file
   * @param {(fraction: number) => void} onProgress
   * @param {AbortSignal} signal
   * @returns {Promise<string>}
   */
  async upload(file, onProgress, signal) {
    const { id, url } = await this.postWithRetries("uploads", {
      name: file.name.slice(-200) || "photo",
      size: file.size,
    });
    signal.throwIfAborted();
    // `fetch` reports no progress of an upload.
    const request = new XMLHttpRequest();
    signal.addEventListener("abort", () => request.abort());
    request.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.open("PUT", url);
      request.send(file);
    });
    if (request.status < 200 || request.status > 299) throw new ApiError(request.status, {});
    return id;
  }
}
