// What a cell's page does besides drawing: it follows the cell being opened and closed, and confirms a trial.

const session = document.getElementById("session");
const shown = session.textContent;
new MutationObserver(() => session.textContent === shown || location.reload()).observe(session, { childList: true });

/** Send a form without leaving the page, which would give up the lease. */
export const postQuietly = (form, submitter) =>
  fetch(`${form.action}?quietly`, { method: "POST", body: new FormData(form, submitter), keepalive: true });

document.addEventListener("submit", async (event) => {
  if (!("quietly" in event.target.dataset)) return;
  event.preventDefault();
  const response = await postQuietly(event.target, event.submitter).catch(() => null);
  if (!response?.ok) event.target.querySelector("[name=note]").after("Not saved. Try again.");
});
