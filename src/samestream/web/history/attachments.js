// The files of a message or a reply. A file is only ever saved, never opened as a page.
import { get } from "../connection/connection.js";
import { html, useEffect, useState } from "../components/html.js";
import { Icon } from "../components/icons.js";
import { notify } from "../components/elements.js";

async function fetched(seq, small) {
  const { name, data } = await get(`files/${seq}`, { small });
  const bytes = Uint8Array.from(atob(data), (each) => each.charCodeAt(0));
  return [name, URL.createObjectURL(new Blob([bytes], { type: small ? "image/jpeg" : "application/octet-stream" }))];
}

async function save(seq) {
  const [download, href] = await fetched(seq);
  Object.assign(document.createElement("a"), { download, href }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Picture({ file }) {
  const [source, show] = useState();
  useEffect(
    () =>
      void fetched(file.seq, true).then(
        ([, url]) => show(url),
        () => {},
      ),
    [file.seq],
  );
  useEffect(() => () => source && URL.revokeObjectURL(source), [source]);
  return source ? html`<img src=${source} alt=${file.name} />` : file.name;
}

export const Files = ({ files }) =>
  files.length > 0 &&
  html`<ul class="files">
    ${files.map((file) => {
      const shown = file.kind === "picture" && !file.problem;
      return html`<li>
        <button type="button" class=${shown ? "picture" : "file"} disabled=${!file.seq} onClick=${() => save(file.seq).catch((error) => notify(error.message))}>
          ${shown ? html`<${Picture} file=${file} />` : html`<${Icon} name="attach" />${file.name}`}
        </button>
        ${file.problem && html`<small>${file.problem}</small>`}
      </li>`;
    })}
  </ul>`;

export const upload = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ name: file.name, data: file.size ? reader.result.slice(reader.result.indexOf(";base64,") + 8) : "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
