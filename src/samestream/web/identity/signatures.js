// Keys, signatures and ids, as docs/api.md#the-handshake defines them. Public keys and signatures are passed in hex.

const PERSONA_ID_BYTES = 20;
const BASE32_ALPHABET = "abcdefghijklmnopqrstuvwxyz234567";

/** Returns so many random bytes, in hex. */
export function randomHex(byteCount) {
  return toHex(crypto.getRandomValues(new Uint8Array(byteCount)));
}

/** Returns the bytes that are signed for a purpose. Keys are sorted, so that both sides arrive at the same bytes. */
export function statement(purpose, ...parts) {
  return toUtf8(JSON.stringify([`samestream/${purpose}`, ...parts], sortKeys));
}

/** Makes a key pair whose private half cannot be exported. */
export function generateKeyPair() {
  const extractable = false;
  return crypto.subtle.generateKey("Ed25519", extractable, ["sign", "verify"]);
}

/** Returns the public half of a key pair. */
export async function exportPublicKey(keyPair) {
  return toHex(await crypto.subtle.exportKey("raw", keyPair.publicKey));
}

/** Signs bytes with the private half of a key pair. */
export async function sign(keyPair, bytes) {
  return toHex(await crypto.subtle.sign("Ed25519", keyPair.privateKey, bytes));
}

/** Returns whether the holder of a public key has signed these bytes. */
export async function isValidSignature(publicKey, signature, bytes) {
  try {
    const key = await crypto.subtle.importKey("raw", fromHex(publicKey), "Ed25519", false, ["verify"]);
    return await crypto.subtle.verify("Ed25519", key, fromHex(signature), bytes);
  } catch {
    // A key or a signature that is malformed proves nothing, just like a wrong one.
    return false;
  }
}

/** Returns the HMAC of some bytes, which proves that this browser knows a link's secret without revealing it. */
export async function pairingProof(secret, bytes) {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", toUtf8(secret), algorithm, false, ["sign"]);
  return toHex(await crypto.subtle.sign("HMAC", key, bytes));
}

/** Returns a persona's id, which is the start of the hash of its first public key, in base 32. */
export async function personaIdOf(firstPublicKey) {
  const digest = await crypto.subtle.digest("SHA-256", fromHex(firstPublicKey));
  return toBase32(new Uint8Array(digest).slice(0, PERSONA_ID_BYTES));
}

function sortKeys(_key, value) {
  if (value?.constructor !== Object) {
    return value;
  }
  const entries = Object.entries(value);
  entries.sort(([left], [right]) => (left < right ? -1 : 1));
  return Object.fromEntries(entries);
}

function toUtf8(text) {
  return new TextEncoder().encode(text);
}

function toHex(buffer) {
  const pairs = Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0"));
  return pairs.join("");
}

function fromHex(text) {
  const pairs = text.match(/../g) ?? [];
  return Uint8Array.from(pairs, (pair) => parseInt(pair, 16));
}

function toBase32(bytes) {
  const bits = Array.from(bytes, (byte) => byte.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{5}/g, (fiveBits) => BASE32_ALPHABET[parseInt(fiveBits, 2)]);
}
