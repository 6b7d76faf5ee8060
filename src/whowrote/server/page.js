// For both of the server's pages. Only markup that the server has escaped is ever inserted as HTML.
"use strict";

const byId = (id) => document.getElementById(id);
let token = "";

async function send(method, path, body) {
  const headers = { "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json" };
  if (path === "corrections" && token) headers.Authorization = `Bearer ${token}`;
  try {
    return await fetch(path, { method, headers, body });
  } catch {
    throw new Error("The server did not answer. Is it still running?");
  }
}

async function post(path, body) {
  const response = await send("POST", path, body instanceof Blob ? body : JSON.stringify(body));
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
  throw new Error(refusal.detail);
}

const readPath = (file) => `read?name=${encodeURIComponent(file.name.match(/(\.[^.]*)?$/)[0])}`;

function setUpHome(form) {
  const [box, result, status] = ["text", "result", "status"].map(byId);
  let latest = 0;
  let shown = "";

  // An answer that a later request has overtaken is dropped.
  async function attempt(doing, work) {
    const own = ++latest;
    const say = (message, style) => own === latest && Object.assign(status, { textContent: message, className: style });
    say(doing, "muted");
    try {
      say((await work(() => own === latest)) ?? "", "muted");
    } catch (error) {
      say(error.message, "note");
    }
  }

  async function show(text, current) {
    const markup = await (await post("explain/html", { text })).text();
    if (!current()) return;
    [result.innerHTML, shown] = [markup, text];
    if (byId("token")) byId("token").value = token;
  }

  function open(file) {
    if (!file) return;
    result.replaceChildren();
    attempt(`Reading ${file.name}…`, async (current) => {
      const most = Number(form.dataset.mostBytes);
      if (file.size > most) throw new Error(`${file.name} is over the limit of ${most / 1e6} MB.`);
      const { text } = await (await post(readPath(file), file)).json();
      if (current()) await show((box.value = text), current);
      return file.name;
    });
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    result.replaceChildren();
    attempt("Working…", (current) => show(box.value, current));
  });
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
  byId("choose").addEventListener("click", () => byId("file").click());
  byId("file").addEventListener("change", (event) => {
    open(event.target.files[0]);
    event.target.value = "";
  });
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      box.classList.toggle("over", kind === "dragover");
      if (kind === "drop") open(event.dataTransfer.files[0]);
    });
  }
  result.addEventListener("submit", async (event) => {
    event.preventDefault();
    const labels = Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value));
    const button = event.target.querySelector("button");
    button.disabled = true;
    token = byId("token")?.value.trim();
    await attempt("Learning…", async (current) => {
      if (!Object.keys(labels).length) throw new Error("Choose a true value first.");
      const text = shown;
      const receipt = await (await post("corrections", { text, labels })).json();
      await show(text, current);
      return `Learned and saved: correction ${receipt.corrections}.`;
    });
    button.disabled = false;
  });
}

function setUpTrial(form) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const output = form.querySelector("pre");
    const file = form.querySelector("input")?.files[0];
    const body = file ?? form.querySelector("textarea")?.value;
    try {
      const response = await send(form.dataset.verb, file ? readPath(file) : form.dataset.path.slice(1), body);
      output.textContent = `${response.status}\n${JSON.stringify(await response.json(), null, 2)}`;
    } catch (error) {
      output.textContent = error.message;
    }
    output.hidden = false;
  });
}

if (byId("ask")) setUpHome(byId("ask"));
document.querySelectorAll("form.trial").forEach(setUpTrial);
