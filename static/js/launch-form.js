// The launch form: always one more empty row to sweep a field in, and only the stages that will run.

const [axes, reuse, until] = ["axes", "reuse", "until"].map((id) => document.getElementById(id));

axes.addEventListener("input", () => {
  if (!axes.lastElementChild.firstElementChild.value) return;
  const row = axes.appendChild(axes.lastElementChild.cloneNode(true));
  for (const input of row.children) input.value = "";
});

function showStages() {
  const kinds = [...until.options].map((option) => option.value);
  const first = kinds.indexOf(reuse.selectedOptions[0].dataset.kind) + 1;
  for (const stage of document.querySelectorAll("section[data-kind]")) {
    stage.hidden = !kinds.slice(first, until.selectedIndex + 1).includes(stage.dataset.kind);
  }
}

reuse.addEventListener("input", showStages);
until.addEventListener("input", showStages);
showStages();
