// Copies the patch of `tofrom fix`. The link that saves it has its exact bytes.
const copyButton = document.getElementById("copy-patch");

async function copyPatch() {
  const encoded = document.getElementById("save-patch").href.split(",")[1];
  const bytes = Uint8Array.from(atob(encoded), letter => letter.charCodeAt(0));
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return "The source is not UTF-8, and a copy would change it. Save the patch.";
  }
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    return "The browser refused to copy. Save the patch.";
  }
  return "Copied";
}

if (copyButton) {
  copyButton.hidden = false;
  copyButton.addEventListener("click", async () => {
    document.getElementById("copied").value = await copyPatch();
  });
}
