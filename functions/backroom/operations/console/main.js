// The console's entry point. browser/build.sh bundles it into dist/.

import "./styles/index.css"; // first, so that a screen's own styles override these
import { html, render } from "htm/preact";
import { App } from "./app/app.js";

history.scrollRestoration = "manual";
const app = /** @type {HTMLElement} */ (document.getElementById("app"));
const Page = location.pathname.endsWith("/docs") ? (await import("./reference.js")).Reference : App;
render(html`<${Page} />`, app);
