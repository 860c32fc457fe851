// Says that scans are too large before they are sent. The server could only cut the upload off.

function problemWith({ files, dataset: { fileMb, uploadMb, most } }) {
  const largest = [...files].find((file) => file.size > fileMb * 1e6);
  if (largest) return `${largest.name} is over ${fileMb} MB. Decimate it, or export it without textures.`;
  const totalMb = [...files].reduce((sum, file) => sum + file.size / 1e6, 1); // 1 for the rest of the form
  if (totalMb > uploadMb) return `One upload holds at most ${uploadMb} MB. Choose fewer, and add the rest afterwards.`;
  return files.length > most ? `A set holds at most ${most} scans.` : "";
}

document.addEventListener("change", ({ target }) => {
  if (target.name !== "files") return;
  target.setCustomValidity(problemWith(target));
  target.reportValidity();
});
