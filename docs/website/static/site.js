"use strict";

// Show the frame that was rendered for the sliders' settings when the site was built.
function connectSliders(form) {
  const inputs = [...form.querySelectorAll("input")];
  const picture = form.querySelector("img");
  const enlarged = picture.closest("a");
  const problems = JSON.parse(form.dataset.problems);
  const frame = (values) => `${form.dataset.frames}/${values.join("-")}.png`;
  const fetched = new Set();

  function show(moved) {
    for (const input of inputs) {
      if ("oneAtATime" in form.dataset && input !== moved) input.value = input.defaultValue;
      const label = input.dataset.labels.split(" ")[input.value];
      input.nextElementSibling.value = label;
      input.setAttribute("aria-valuetext", label);
    }
    const values = inputs.map((input) => input.value);
    const problem = problems[values.join("-")] ?? "";
    form.querySelector(".problem").textContent = problem;
    enlarged.style.visibility = problem ? "hidden" : "";
    enlarged.href = frame(values);
    picture.src = frame(values);
  }

  // Fetch the frames along a slider once it is touched, so that dragging it is smooth.
  function fetchAlong(moved) {
    for (let step = 0; step <= moved.max; step++) {
      const url = frame(inputs.map((input) => (input === moved ? step : input.value)));
      if (!fetched.has(url)) new Image().src = url;
      fetched.add(url);
    }
  }

  show();
  form.addEventListener("input", ({ target }) => {
    show(target);
    fetchAlong(target);
  });
}

// On a phone, site.css shows each row of a table of sentences as a block, under these labels.
function labelCells(table) {
  const sentenceLength = 35; // characters; a longer cell needs most of a phone's width
  const cells = [...table.querySelectorAll("td")];
  const header = table.tHead?.rows[0].cells;
  if (!header || !cells.some((cell) => cell.textContent.length > sentenceLength)) return;
  table.classList.add("sentences");
  for (const cell of cells) cell.dataset.label = header[cell.cellIndex].textContent;
}

// On a narrow screen the theme's two drawers cover the page, and a link within it leaves them open.
function closeDrawers() {
  for (const toggle of document.querySelectorAll("input.sidebar-toggle")) toggle.checked = false;
}

for (const link of document.querySelectorAll(".toc-drawer a, .sidebar-drawer a")) {
  link.addEventListener("click", closeDrawers);
}
document.querySelectorAll("form.sliders").forEach(connectSliders);
document.querySelectorAll("table.docutils").forEach(labelCells);

// Sphinx's search calls this in place of its own. The manual writes rk.fit for rankknn_lite.fit.
function splitQuery(query) {
  const words = query.replace(/\brk\./g, "rankknn_lite.");
  return words.split(/[^\p{Letter}\p{Number}_]+/u).filter(Boolean);
}

// Marking a searched word throws inside an icon's title, and cuts a formula before it is typeset.
document.querySelectorAll("svg title, .math").forEach((node) => node.classList.add("nohighlight"));

// A page that is opened as a file may not fetch the others, as the search's excerpts do.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
