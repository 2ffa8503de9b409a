// The widget, under the names and with the API of reCAPTCHA, hCaptcha and Turnstile. `widget.py` supplies the arguments.
(PHRASES, STYLE) => {
  const script = new URL(document.currentScript.src);
  const query = script.searchParams;
  if (window.turnstile?.backroom) return turnstile.ready(() => window[query.get("onload")]?.());
  const base = script.href.split("?")[0].replace(/[^/]*$/, "");
  const VENDORS = { grecaptcha: "g-recaptcha", hcaptcha: "h-captcha", turnstile: "cf-turnstile" };
  const TOKEN_MS = 290_000, CHALLENGE_MS = 118_000, PIECE = 0.15;
  const widgets = [];

  function make(tag, properties = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(properties)) {
      name.startsWith("on") ? (element[name] = value) : element.setAttribute(name, value);
    }
    element.append(...children);
    return element;
  }

  function place(element, { x, y }) {
    element.style.left = `${x * 100}%`;
    if (y !== undefined) element.style.top = `${y * 100}%`;
    return element;
  }

  async function post(path, body) {
    // As plain text it needs no preflight.
    const reply = await fetch(base + path, { method: "POST", credentials: "omit", body: JSON.stringify(body) });
    const content = await reply.json();
    if (!reply.ok) throw content;
    return content;
  }

  // SHA-256 of one block. `crypto.subtle` is far slower for this, and is missing on http pages.
  const primes = Array.from({ length: 310 }, (_, n) => n + 2).filter((n, _, all) => all.every((d) => d >= n || n % d));
  const fraction = (root) => ((root % 1) * 2 ** 32) | 0;
  const K = Int32Array.from(primes, (p) => fraction(Math.cbrt(p)));
  const H = primes.slice(0, 8).map((p) => fraction(Math.sqrt(p)));
  const w = new Int32Array(64);
  const turn = (x, n) => (x >>> n) | (x << (32 - n));

  function leadingZeros(text) {
    w.fill(0, 0, 16);
    for (let i = 0; i <= text.length; i++) w[i >> 2] |= (i < text.length ? text.charCodeAt(i) : 128) << (24 - 8 * (i & 3));
    w[15] = text.length * 8;
    let [a, b, c, d, e, f, g, h] = H;
    for (let i = 0; i < 64; i++) {
      if (i > 15) {
        const x = w[i - 15], y = w[i - 2];
        w[i] = w[i - 16] + w[i - 7] + (turn(x, 7) ^ turn(x, 18) ^ (x >>> 3)) + (turn(y, 17) ^ turn(y, 19) ^ (y >>> 10));
      }
      const t = h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + K[i] + w[i];
      const u = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      h = g; g = f; f = e; e = (d + t) | 0; d = c; c = b; b = a; a = (t + u) | 0;
    }
    return Math.clz32(a + H[0]);
  }

  async function prove({ salt, bits }, isWanted) {
    for (let n = 0; isWanted(); n++) {
      if (leadingZeros(salt + n) >= bits) return String(n);
      if (n % 30_000 === 29_999) await new Promise((resume) => setTimeout(resume));
    }
  }

  // Each task fills `area`, calls `offer` with the answer so far or null, and returns what should have the focus.
  function clicking(area, challenge, say, offer) {
    const clicks = [], aim = { x: 0.5, y: 0.5 }, sight = place(make("span", { class: "aim" }), aim);
    const marks = make("span");
    function choose(click) {
      const again = clicks.findIndex(({ x, y }) => Math.hypot(x - click.x, (y - click.y) / 2) < 0.04);
      again >= 0 ? clicks.splice(again) : clicks.length < challenge.clicks && clicks.push(click);
      marks.replaceChildren(...clicks.map((each, n) => place(make("span", { class: "mark" }, String(n + 1)), each)));
      offer(clicks.length === challenge.clicks ? clicks : null);
    }
    const stage = make("div", { class: "stage", tabindex: 0, role: "application", "aria-label": say.keys }, picture(challenge), marks, sight);
    stage.onclick = (event) => choose(within(stage, event));
    stage.onkeydown = (event) => {
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -2], ArrowDown: [0, 2] }[event.key];
      if (step) ["x", "y"].forEach((axis, n) => (aim[axis] = Math.min(1, Math.max(0, aim[axis] + step[n] * 0.025))));
      else if (event.key === "Enter" || event.key === " ") choose({ ...aim });
      else return;
      event.preventDefault();
      place(sight, aim);
    };
    if (challenge.media[1]) area.append(make("div", {}, make("img", { class: "symbols", src: challenge.media[1], alt: challenge.prompt })));
    area.append(stage);
    return stage;
  }

  function sliding(area, challenge, say, offer) {
    const piece = place(make("img", { class: "piece", src: challenge.media[1], alt: "", draggable: false }), { x: PIECE / 2 });
    const stage = make("div", { class: "stage slides" }, picture(challenge), piece);
    const range = make("input", { type: "range", min: PIECE / 2, max: 1 - PIECE / 2, step: 0.005, value: 0, "aria-label": challenge.prompt });
    range.oninput = () => [place(piece, { x: range.value }), offer([{ x: +range.value }])];
    // A click or a drag on the picture does the same, so nobody has to drag.
    stage.onpointerdown = stage.onpointermove = (event) => event.buttons && [(range.value = within(stage, event).x), range.oninput()];
    area.append(stage, range);
    return range;
  }

  function listening(area, challenge, say, offer) {
    const audio = make("audio", { controls: "", src: challenge.media[0], "aria-label": challenge.prompt });
    const input = make("input", { type: "text", inputmode: "numeric", autocomplete: "off", maxlength: 20 });
    input.oninput = () => offer(input.value.trim() || null);
    area.append(audio, make("label", {}, say.digits, input));
    return audio;
  }

  const picture = ({ media, prompt }) => make("img", { class: "picture", src: media[0], alt: prompt, draggable: false });

  // From what is on the screen, so that it holds under any CSS scaling.
  function within(element, { clientX, clientY }) {
    const { left, top, width, height } = element.getBoundingClientRect();
    return { x: (clientX - left) / width, y: (clientY - top) / height };
  }

  // As each vendor has it, since pages look for it by its tag or id.
  function field(name, vendor) {
    const id = document.getElementById(name) ? `${name}-${widgets.length}` : name;
    if (vendor === "cf-turnstile") return make("input", { type: "hidden", name, id });
    const area = make("textarea", { name, id, hidden: "" });
    area.style.display = "none";
    return area;
  }

  class Widget {
    constructor(container, vendor, given) {
      const attributes = [...container.attributes].filter(({ name }) => name.startsWith("data-"));
      const options = (this.options = { ...Object.fromEntries(attributes.map(({ name, value }) => [name.slice(5), value])), ...given });
      const wished = [options.hl, options.language, query.get("hl"), container.closest("[lang]")?.lang, navigator.language];
      this.lang = wished.map((tag) => String(tag).toLowerCase().split(/[-_]/)[0]).find((code) => Object.hasOwn(PHRASES, code));
      const say = (this.say = PHRASES[this.lang ?? "en"]);
      const isButton = container.matches("button, input");
      Object.assign(this, { container, isButton, token: "", turn: 0, waiting: [], timers: [] });
      const unseen = options.size === "invisible" || options.appearance === "interaction-only";
      this.invisible = isButton || unseen || options.execution === "execute";
      const names = new Set([options["response-field-name"] ?? `${vendor}-response`, ...(vendor === "h-captcha" ? ["g-recaptcha-response"] : [])]);
      this.fields = (String(options["response-field"]) === "false" ? [] : [...names]).map((name) => field(name, vendor));
      const button = (label, onclick) => make("button", { type: "button", onclick }, label);
      this.check = make("button", { class: "check", type: "button", role: "checkbox", "aria-checked": false }, make("span", { class: "box" }), say.check);
      this.check.onclick = () => this.token || this.load();
      this.status = make("p", { class: "status", role: "status" });
      this.prompt = make("p", { class: "prompt", id: "prompt" });
      this.area = make("div", { class: "task" });
      this.area.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" || !event.target.matches("input")) return;
        event.preventDefault();
        this.verify.click();
      });
      this.verify = make("button", { class: "verify", type: "button", onclick: () => this.submit(this.answer) }, say.verify);
      this.others = {
        again: button(say.again, () => this.load(this.asked)),
        picture: button(say.picture, () => this.load()),
        voice: button(say.listen, () => this.load("voice")),
        work: button(say.work, () => this.load("work")),
      };
      const others = make("div", { class: "others" }, ...Object.values(this.others));
      this.panel = make("div", { class: "panel", role: "group", "aria-labelledby": "prompt" }, this.prompt, this.area, this.verify, others);
      const dark = options.theme === "dark" || (options.theme === "auto" && matchMedia("(prefers-color-scheme: dark)").matches);
      const looks = `widget${dark ? " dark" : ""}${options.size === "compact" ? " compact" : ""}`;
      const about = { class: looks, role: "group", "aria-label": say.title, lang: this.lang ?? "en", dir: this.lang === "ar" ? "rtl" : "ltr" };
      this.frame = make("div", about, this.check, this.status, this.panel);
      this.host = make("div", this.invisible ? { unseen: "" } : {});
      // An unseen widget has no room in the page, so its puzzle lies over it.
      this.dialog = this.invisible && make("dialog", { "aria-label": say.title }, this.frame);
      if (this.dialog) this.dialog.oncancel = this.dialog.onclick = ({ target }) => void (target === this.dialog && this.reset());
      const sheet = new CSSStyleSheet(); // unlike a style element, it passes a strict content security policy
      sheet.replaceSync(STYLE);
      Object.assign(this.host.attachShadow({ mode: "open" }), { adoptedStyleSheets: [sheet] }).append(this.dialog || this.frame);
      container[isButton ? "after" : "append"](this.host, ...this.fields);
      this.onButton = (event) => [event.preventDefault(), this.execute().catch(() => {})];
      if (isButton) container.addEventListener("click", this.onButton);
      this.id = widgets.push(this) - 1;
      this.reset();
      if (vendor === "cf-turnstile" && unseen && !isButton && options.execution !== "execute") this.load("work");
    }

    tell(name, ...values) {
      const callback = this.options[name];
      (typeof callback === "string" ? callback.split(".").reduce((owner, key) => owner?.[key], window) : callback)?.(...values);
    }

    show({ status = "", open = false, busy = false, token = "" }) {
      // A button that is disabled while it has the focus leaves it with the body.
      const hasFocus = this.panel.contains(this.host.shadowRoot.activeElement) || document.activeElement === document.body;
      if (!open && this.frame.classList.contains("open") && hasFocus) this.check.focus({ preventScroll: true });
      this.token = token;
      this.fields.forEach((field) => (field.value = token));
      this.status.textContent = status;
      this.check.setAttribute("aria-checked", !!token);
      this.panel.hidden = !open;
      if (this.dialog && open !== this.dialog.open) this.dialog[open ? "showModal" : "close"]();
      this.frame.classList.toggle("busy", busy);
      this.frame.classList.toggle("open", open);
      if (!open) this.area.replaceChildren();
    }

    // Whatever was under way is no longer wanted.
    next() {
      this.timers.splice(0).forEach(clearTimeout);
      const turn = ++this.turn;
      return () => turn === this.turn;
    }

    reset(status) {
      this.next();
      this.show({ status });
      this.waiting.splice(0).forEach(({ reject }) => reject("challenge_closed"));
    }

    async load(alternative, status = "") {
      const isWanted = this.next();
      this.verify.disabled = true;
      this.show({ status: status || this.say.working, open: !this.panel.hidden && alternative !== "work", busy: true });
      try {
        const { sitekey, action, cdata = this.options.cData } = this.options;
        const width = Math.ceil(Math.min(316, this.host.clientWidth || 316) * devicePixelRatio);
        const challenge = await post("challenges", { sitekey, lang: this.lang ?? "en", width, alternative, action, cdata });
        if (!isWanted()) return;
        Object.assign(this, { challenge, asked: alternative });
        if (challenge.type === "work") {
          const proof = await prove(challenge, isWanted);
          return isWanted() && this.submit(proof);
        }
        this.area.replaceChildren();
        this.prompt.textContent = challenge.prompt;
        const task = { voice: listening, slider: sliding }[challenge.type] ?? clicking;
        const first = task(this.area, challenge, this.say, (answer) => (this.verify.disabled = !(this.answer = answer)));
        for (const medium of this.area.querySelectorAll("img, audio")) medium.onerror = () => isWanted() && this.fail({});
        this.others.picture.hidden = !alternative;
        for (const type of ["voice", "work"]) this.others[type].hidden = type === challenge.type || !challenge.alternatives.includes(type);
        this.show({ status, open: true });
        first.focus();
        this.timers.push(setTimeout(() => [this.reset(this.say.expired), this.tell("chalexpired-callback")], CHALLENGE_MS));
      } catch (error) {
        if (isWanted()) error.code === "type_not_allowed" ? this.load() : this.fail(error);
      }
    }

    async submit(answer) {
      const isWanted = this.next();
      this.verify.disabled = true;
      const verdict = await post(`challenges/${this.challenge.id}/answer`, { answer }).catch((error) => ({ error }));
      if (!isWanted()) return;
      if (verdict.error || (!verdict.success && this.challenge.type === "work")) return this.fail(verdict.error ?? {});
      if (!verdict.success) return this.load(this.asked, this.say.wrong);
      this.show({ status: this.say.passed, token: verdict.token });
      this.timers.push(setTimeout(() => [this.reset(this.say.expired), this.tell("expired-callback")], TOKEN_MS));
      this.waiting.splice(0).forEach(({ resolve }) => resolve(verdict.token));
      this.tell("callback", verdict.token);
    }

    fail({ code = "network_error", detail }) {
      if (detail) console.error(`captcha: ${detail}`);
      this.show({ status: code === "rate_limited" ? this.say.busy : this.say.failed });
      this.waiting.splice(0).forEach(({ reject }) => reject(code));
      this.tell("error-callback", code);
    }

    execute(options) {
      Object.assign(this.options, options);
      return new Promise((resolve, reject) => [this.waiting.push({ resolve, reject }), this.load("work")]);
    }

    remove() {
      this.reset();
      this.container.removeEventListener("click", this.onButton);
      [this.host, ...this.fields].forEach((element) => element.remove());
      delete widgets[this.id];
    }
  }

  function element(target) {
    if (typeof target !== "string") return target;
    try {
      return document.getElementById(target) ?? document.querySelector(target);
    } catch {
      return null; // no selector, so an id or a sitekey
    }
  }

  function find(target) {
    widgets.forEach((widget) => widget.host.parentNode !== (widget.isButton ? widget.container.parentNode : widget.container) && widget.remove());
    const all = widgets.filter(Boolean);
    if (target === undefined || target === null || target === "") return all.find(({ host }) => host.isConnected);
    return all.find(({ id, container }) => [`${id}`, `widget-${id}`].includes(`${target}`) || container === element(target));
  }

  function api(name, vendor) {
    const render = (target, options) => {
      if (!element(target)) throw new Error(`captcha: there is no element ${target}`);
      const widget = find(element(target)) ?? new Widget(element(target), vendor, options);
      Object.assign(widget.options, options);
      return name === "grecaptcha" ? widget.id : `widget-${widget.id}`;
    };
    return {
      backroom: true,
      render,
      ready: (callback) => loaded.then(callback),
      reset: (target) => find(target)?.reset(),
      remove: (target) => find(target)?.remove(),
      getResponse: (target) => find(target)?.token ?? "",
      getRespKey: (target) => find(target)?.challenge?.id ?? "",
      isExpired: (target) => !find(target)?.token,
      close: (target) => find(target)?.panel.hidden || find(target)?.reset(),
      execute(target, options) {
        if (target?.constructor === Object) [target, options] = [undefined, target];
        // A container that is not rendered yet, or only a sitekey: then each call has a hidden widget of its own.
        const own = !find(target) && !element(target) && document.body.appendChild(make("div"));
        const widget = find(target) ?? find(render(own || target, { ...(own && { sitekey: target }), size: "invisible", ...options }));
        const token = widget.execute(options).finally(() => own && [widget.remove(), own.remove()]);
        token.catch(() => {}); // most pages listen to the callbacks instead
        return options?.async ? token.then((response) => ({ response, key: widget.challenge.id })) : token;
      },
    };
  }

  const loaded = new Promise((resolve) => (document.readyState === "loading" ? addEventListener("DOMContentLoaded", resolve) : resolve()));
  for (const [name, vendor] of Object.entries(VENDORS)) window[name] = api(name, vendor);
  grecaptcha.enterprise = grecaptcha;
  loaded.then(() => {
    for (const [name, vendor] of query.get("render") === "explicit" ? [] : Object.entries(VENDORS)) {
      document.querySelectorAll(`.${vendor}[data-sitekey]`).forEach((container) => window[name].render(container));
    }
    window.___grecaptcha_cfg?.fns?.splice(0).forEach((callback) => callback());
    window[query.get("onload")]?.();
  });
}
