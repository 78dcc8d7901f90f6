// The browser's side of docs/api.md#the-handshake.
const bytes = (text) => new TextEncoder().encode(text);
const unhex = (text) => Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16));
const hex = (data) => Array.from(new Uint8Array(data), (n) => n.toString(16).padStart(2, "0")).join("");
const sorted = (_, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

export const random = (size) => hex(crypto.getRandomValues(new Uint8Array(size)));
export const statement = (purpose, ...parts) => bytes(JSON.stringify([`samestream/${purpose}`, ...parts], sorted));
export const newKey = () => crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"]);
export const publicKey = async (key) => hex(await crypto.subtle.exportKey("raw", key.publicKey));
export const sign = async (key, data) => hex(await crypto.subtle.sign("Ed25519", key.privateKey, data));

export async function holds(key, signature, data) {
  try {
    const imported = await crypto.subtle.importKey("raw", unhex(key), "Ed25519", false, ["verify"]);
    return await crypto.subtle.verify("Ed25519", imported, unhex(signature), data);
  } catch {
    return false;
  }
}

export async function proof(secret, data) {
  const key = await crypto.subtle.importKey("raw", bytes(secret), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return hex(await crypto.subtle.sign("HMAC", key, data));
}

export async function personaId(key) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", unhex(key))).slice(0, 20);
  const bits = Array.from(digest, (n) => n.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{5}/g, (five) => "abcdefghijklmnopqrstuvwxyz234567"[parseInt(five, 2)]);
}
