// What this browser keeps as a device. It uses IndexedDB, which can hold a key that scripts can use but not read.
//
// "key"   is the browser's key pair.
// "pin"   is the persona's first and latest public keys, and the newest state of its ledger that was seen.
// "gaps"  are the spans of time that recoveries may have lost, until the owner dismisses them.

const STORE = "device";

const database = new Promise((resolve, reject) => {
  // A proxy may serve several personas under different paths of one origin.
  const request = indexedDB.open(`samestream${location.pathname}`);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE);
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/** Returns the value that is kept under a name, or undefined. */
export function loadFromDevice(name) {
  return transact("readonly", (store) => store.get(name));
}

/** Keeps a value under a name, and resolves once that is committed. */
export function saveOnDevice(name, value) {
  return transact("readwrite", (store) => store.put(value, name));
}

async function transact(mode, makeRequest) {
  const transaction = (await database).transaction(STORE, mode);
  const request = makeRequest(transaction.objectStore(STORE));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onerror = () => reject(transaction.error);
    transaction.onabort = () => reject(transaction.error);
  });
}
