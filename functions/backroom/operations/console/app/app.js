// Signing in and out.

import { html } from "htm/preact";
import { useEffect, useState } from "preact/hooks";
import { ErrorNotice } from "../components/notices.js";
import { ApiError, apiEvents, get } from "../data/api.js";
import { session } from "../data/session.js";
import { TextField } from "../forms/fields.js";
import { Form, fieldError, useForm } from "../forms/form.js";
import { forgetAll } from "./router.js";
import { Brand, Shell } from "./shell.js";

export function App() {
  const [state, setState] = useState(/** @type {{isStarting?: boolean, error?: unknown}} */ ({ isStarting: true }));

  /** @param {string} key */
  async function signIn(key) {
    Object.assign(session, { key, me: null });
    forgetAll();
    session.me = await get("me");
    setState({});
  }
  /** @param {unknown} [error] */
  function signOut(error) {
    const mayWorkLater = error instanceof ApiError && (error.status === 0 || error.status >= 500);
    Object.assign(session, { me: null, key: mayWorkLater ? session.key : null });
    forgetAll();
    setState({ error });
  }
  function start() {
    // The link that `backroom up` prints. A fragment is never sent to a server, and it leaves the address at once.
    const linkedKey = location.hash.match(/^#key=([!-~]+)$/)?.[1];
    if (linkedKey) history.replaceState(null, "", "#/");
    const key = linkedKey ?? session.key;
    setState({ isStarting: Boolean(key) });
    if (key) signIn(key).catch(signOut);
  }
  useEffect(() => {
    start();
    addEventListener("hashchange", () => location.hash.startsWith("#key=") && start());
    apiEvents.addEventListener("revoked", () => session.me && signOut(new Error("this key has been revoked")));
  }, []);

  if (state.isStarting) return null;
  if (session.me) return html`<${Shell} onSignOut=${() => signOut()} />`;
  return html`<${SignIn} error=${state.error} onKey=${signIn} />`;
}

/** @param {{error: unknown, onKey: (key: string) => Promise<void>}} props */
function SignIn({ error, onKey }) {
  const form = useForm({ key: session.key ?? "" });
  useEffect(() => {
    document.title = "Sign in · backroom";
    document.querySelector("input")?.focus();
  }, []);
  function submit() {
    const key = form.values.key.trim();
    if (!/^[!-~]+$/.test(key)) throw fieldError("key", "A key has no spaces and no accented letters");
    return onKey(key);
  }
  const help = "A local stack's admin key is in client.json, in its data folder. On AWS it is in Secrets Manager.";
  return html`
    <main class="gate">
      <div class="card">
        <${Brand} />
        <h1>Sign in</h1>
        <${ErrorNotice} error=${error} />
        <${Form} form=${form} look="single" submit="Sign in" onSubmit=${submit}>
          <${TextField} name="key" label="API key" type="password" required help=${help} />
        <//>
      </div>
    </main>
  `;
}
