// The files of a message or a reply. A file is only ever saved, never opened as a page, where it could run scripts.
import { html, useEffect, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { notify } from "../components/notices.js";
import { get } from "../connection/api.js";

/** A browser does not say when a download is over, so its data is kept for this long. */
const DOWNLOAD_LIFETIME_MS = 60_000;
const BASE64_MARKER = ";base64,";

/** The list of a row's files. A click on one saves it. */
export function Attachments({ files }) {
  if (files.length === 0) {
    return null;
  }
  return html`<ul class="files">${files.map((file) => html`<${Attachment} file=${file} />`)}</ul>`;
}

/** Reads a file that the owner has picked, and returns it as the API takes it: `{ name, data }`, in base 64. */
export async function encodeForUpload(file) {
  const dataUrl = await readAsDataUrl(file);
  if (file.size === 0) {
    return { name: file.name, data: "" }; // The data URL of an empty file may lack the marker.
  }
  const dataStart = dataUrl.indexOf(BASE64_MARKER) + BASE64_MARKER.length;
  return { name: file.name, data: dataUrl.slice(dataStart) };
}

function readAsDataUrl(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

function Attachment({ file }) {
  const isPicture = file.kind === "picture" && !file.problem;
  const save = () => download(file.seq).catch((error) => notify(error.message));
  return html`<li>
    <button type="button" class=${isPicture ? "picture" : "file"} disabled=${!file.seq} onClick=${save}>
      ${isPicture ? html`<${Thumbnail} file=${file} />` : html`<${Icon} name="attach" />${file.name}`}
    </button>
    ${file.problem && html`<small>${file.problem}</small>`}
  </li>`;
}

function Thumbnail({ file }) {
  const [url, setUrl] = useState(null);

  useEffect(() => {
    get(`files/${file.seq}`, { small: true })
      .then((thumbnail) => setUrl(toObjectUrl(thumbnail.data, "image/jpeg")))
      .catch(() => {
        // The file's name stays in the picture's place, and a click on it still saves the file.
      });
  }, [file.seq]);

  useEffect(() => {
    if (!url) {
      return;
    }
    return () => URL.revokeObjectURL(url);
  }, [url]);

  return url ? html`<img src=${url} alt=${file.name} />` : file.name;
}

async function download(seq) {
  const file = await get(`files/${seq}`);
  const url = toObjectUrl(file.data, "application/octet-stream");
  const link = document.createElement("a");
  link.download = file.name;
  link.href = url;
  link.click();
  setTimeout(() => URL.revokeObjectURL(url), DOWNLOAD_LIFETIME_MS);
}

function toObjectUrl(base64, type) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return URL.createObjectURL(new Blob([bytes], { type }));
}
