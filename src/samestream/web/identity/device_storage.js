// This browser's key, which scripts can use but not read, its pin of the persona, and the gaps not yet read.
const opened = new Promise((resolve, reject) => {
  const request = indexedDB.open(`samestream${location.pathname}`);
  request.onupgradeneeded = () => request.result.createObjectStore("device");
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

async function use(mode, act) {
  const transaction = (await opened).transaction("device", mode);
  const request = act(transaction.objectStore("device"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onerror = transaction.onabort = () => reject(transaction.error);
  });
}

export const load = (name) => use("readonly", (store) => store.get(name));
export const keep = (name, value) => use("readwrite", (store) => store.put(value, name));
