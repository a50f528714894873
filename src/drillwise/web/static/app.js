// Every page works without this. It only fetches what a form would show, and shows it sooner.
"use strict";

const byId = (id) => document.getElementById(id);

/** The page that the server gives, or null. */
async function fetchPage(url, options) {
  try {
    const response = await fetch(url, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    byId("offline").hidden = response.status !== 401;
    return response.ok ? page : null;
  } catch {
    byId("offline").hidden = false;
    return null;
  }
}

function showLiveParts(page) {
  for (const part of page ? document.querySelectorAll("[data-live]") : []) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
}

/** Runs one at a time, and once more if it was called meanwhile. */
function coalesced(work) {
  let isBusy = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    while (isWanted) {
      isWanted = false;
      await work();
    }
    isBusy = false;
  };
}

function uploadOnDrop(form) {
  const input = form.elements.files;
  function send() {
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    input.setCustomValidity(size > form.dataset.most ? form.dataset.tooLarge : "");
    if (!form.reportValidity()) return;
    form.querySelector(".busy").hidden = false;
    form.submit();
  }
  input.addEventListener("change", send);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    input.files = event.dataTransfer.files;
    send();
  });
  addEventListener("pageshow", () => (form.querySelector(".busy").hidden = true));
}

async function followRun() {
  const page = await fetchPage("run");
  const state = page?.getElementById("run")?.dataset.state;
  if (page && state !== "running") return location.replace(state === "finished" ? "overview" : "run");
  showLiveParts(page);
  setTimeout(followRun, page ? 400 : 3000);
}

function filterAsTyped(form) {
  const show = coalesced(async () => {
    const url = "?" + new URLSearchParams(new FormData(form));
    showLiveParts(await fetchPage(url));
    history.replaceState(null, "", url);
  });
  form.addEventListener("input", show);
}

function tryHoursAsMoved(form) {
  const show = coalesced(async () => {
    if (!form.checkValidity()) return;
    const url = "?" + new URLSearchParams(new FormData(form));
    const page = await fetchPage(url);
    showLiveParts(page);
    if (page) history.replaceState(null, "", url);
    form.classList.toggle("unknown", !page || !form.checkValidity());
  });
  function agree(row, source) {
    const [slider, hours, injured] = row.querySelectorAll("input");
    if (injured.checked) hours.value = 0;
    if (source === slider) hours.value = slider.value;
    slider.value = hours.value || 0;
    slider.disabled = hours.disabled = injured.checked;
  }
  form.querySelectorAll("tr:has(input)").forEach((row) => agree(row));
  form.addEventListener("input", ({ target }) => {
    agree(target.closest("tr"), target);
    if (!form.checkValidity()) form.classList.add("unknown");
    show();
  });
  // Some browsers would take Enter for the first button that shows, and pin the plan.
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
}

/** The browser asks before it leaves typing that is not saved. */
function keepTyping(form) {
  let isTyped = false;
  form.addEventListener("input", () => (isTyped = true));
  form.addEventListener("submit", () => (isTyped = false));
  addEventListener("beforeunload", (event) => isTyped && event.preventDefault());
}

addEventListener("click", ({ target }) => {
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-copy]")) {
    byId(target.dataset.copy).select();
    navigator.clipboard.writeText(byId(target.dataset.copy).value);
  }
});
addEventListener("submit", ({ target }) => {
  // The address may have changed since the page was drawn.
  const back = target.elements.back;
  if (back?.value) back.value = location.pathname + location.search;
});
if (location.hash === "#print") {
  history.replaceState(null, "", location.pathname + location.search);
  addEventListener("load", () => print());
}
document.querySelectorAll("form[data-saves]").forEach(keepTyping);
if (byId("upload")) uploadOnDrop(byId("upload"));
if (byId("run")?.dataset.state === "running") followRun();
if (byId("filters")) filterAsTyped(byId("filters"));
if (byId("editor")) tryHoursAsMoved(byId("editor"));
