// The handshake, in which this browser and the persona prove to each other who they are.
// docs/api.md#the-handshake describes its steps.
import { ApiError, request } from "../connection/http.js";
import { tell } from "../i18n/phrases.js";
import { loadFromDevice, saveOnDevice } from "./device_storage.js";
import {
  exportPublicKey,
  generateKeyPair,
  isValidSignature,
  pairingProof,
  personaIdOf,
  randomHex,
  sign,
  statement,
} from "./signatures.js";

const CHALLENGE_BYTES = 32;
/** A session's id is so many digits from the start of the resident's challenge. */
const SESSION_ID_LENGTH = 16;
/** A link's code has so many characters of the persona's id, and then the secret for pairing. */
const ID_PREFIX_LENGTH = 16;
/** Both sides sign the address, so that a handshake cannot be passed on to another one. */
const PAGE_ADDRESS = (location.origin + location.pathname).replace(/\/(index\.html)?$/, "").toLowerCase();

/**
 * Shakes hands, and returns the session: `{ token, id, personaId, personaKeys, gaps }`.
 * With the code of a sign-in link, it also pairs the browser and pins the persona anew.
 */
export async function shakeHands(linkCode) {
  const storedKeyPair = await loadFromDevice("key");
  if (!linkCode && !storedKeyPair) {
    throw handshakeError("unpaired");
  }
  try {
    return await shakeHandsWith(storedKeyPair ?? (await generateKeyPair()), linkCode);
  } catch (error) {
    if (linkCode && error.code === "handshake.revoked") {
      // A revoked key stays revoked, but a link may pair this browser as a new device.
      return shakeHandsWith(await generateKeyPair(), linkCode);
    }
    throw error;
  }
}

/** Checks that the persona has signed a receipt for this session, and moves the pin to the state that it names. */
export async function acceptReceipt(session, receipt) {
  const currentKey = session.personaKeys.at(-1);
  const isForSession = receipt.persona_id === session.personaId && receipt.session_id === session.id;
  const signedBytes = statement("receipt", { ...receipt, signature: "" });
  if (!isForSession || !(await isValidSignature(currentKey, receipt.signature, signedBytes))) {
    throw handshakeError("receipt");
  }
  await saveOnDevice("pin", { persona_key: session.personaKeys[0], key: currentKey, state: receipt.state_version });
}

async function shakeHandsWith(keyPair, linkCode) {
  const pin = await loadFromDevice("pin");
  const hello = {
    device_key: await exportPublicKey(keyPair),
    challenge: randomHex(CHALLENGE_BYTES),
    seen: pin?.state.seq ?? 0,
  };
  const welcomeResponse = await request("POST", "hello", hello);
  const welcome = await welcomeResponse.json();

  const { personaId, personaKeys } = await verifyPersona({ hello, welcome, pin, linkCode });
  const admission = await proveDevice({ keyPair, hello, welcome, pin, linkCode });

  // A link starts afresh, so what this browser saw before does not count.
  let gaps = [];
  if (!linkCode) {
    gaps = await withStoredGaps(admission.gaps);
    checkContinuity(pin.state, admission.receipt.state_version, welcome.ancestor);
  }

  const id = welcome.challenge.slice(0, SESSION_ID_LENGTH);
  const session = { token: admission.token, id, personaId, personaKeys, gaps };
  await saveOnDevice("key", keyPair);
  // The gaps are saved before the pin moves on, because after that the resident does not name them again.
  await saveOnDevice("gaps", gaps);
  await acceptReceipt(session, admission.receipt);
  return session;
}

/** Checks that the welcome is from the persona that the link or the pin names, and returns its id and its keys. */
async function verifyPersona({ hello, welcome, pin, linkCode }) {
  const personaId = await personaIdOf(String(welcome.persona_key));
  const personaKeys = await followRotations(welcome);
  // The pinned key must be in the chain, or a key that has been replaced could still speak for the persona.
  const isExpected = linkCode
    ? personaId.startsWith(linkCode.slice(0, ID_PREFIX_LENGTH))
    : personaKeys[0] === pin?.persona_key && personaKeys.includes(pin.key);
  const signedBytes = handshakeStatement("persona", hello, welcome);
  if (!isExpected || !(await isValidSignature(personaKeys.at(-1), welcome.signature, signedBytes))) {
    throw handshakeError("impostor");
  }
  return { personaId, personaKeys };
}

/** Returns the persona's public keys, oldest first. A key counts only if the one before has signed it. */
async function followRotations(welcome) {
  const keys = [welcome.persona_key];
  for (const rotation of welcome.rotations) {
    const previousKey = keys.at(-1);
    const signedBytes = statement("rotation", previousKey, rotation.public_key);
    if (await isValidSignature(previousKey, rotation.signature, signedBytes)) {
      keys.push(rotation.public_key);
    }
  }
  return keys;
}

/** Answers the resident's challenge, and returns its admission: `{ token, receipt, gaps }`. */
async function proveDevice({ keyPair, hello, welcome, pin, linkCode }) {
  const signedBytes = handshakeStatement("device", hello, welcome);
  const answer = {
    challenge: welcome.challenge,
    signature: await sign(keyPair, signedBytes),
    pairing: linkCode ? await pairingProof(linkCode.slice(ID_PREFIX_LENGTH), signedBytes) : null,
    generation: linkCode ? 0 : pin.state.generation,
    stay: true, // A page cannot follow the persona to another address, but it can still read what is here.
  };
  let response;
  try {
    response = await request("POST", "handshake", answer);
  } catch (error) {
    if (error.code === "handshake.unpaired") {
      throw handshakeError(linkCode ? "spent" : "unpaired");
    }
    throw error;
  }
  return response.json();
}

/** Throws if the ledger does not go on from the pinned state. `ancestor` is the resident's hash at the pinned seq. */
function checkContinuity(pinned, current, ancestor) {
  const facts = { seen: pinned.seq };
  if (current.generation > pinned.generation) {
    return; // A recovery begins a new generation, which may lack entries that this browser has seen.
  }
  if (current.generation < pinned.generation) {
    throw handshakeError("outdone", facts);
  }
  if (current.seq < pinned.seq) {
    throw handshakeError("rollback", facts);
  }
  if (ancestor !== pinned.hash) {
    throw handshakeError("fork", facts);
  }
}

/** Returns the gaps that the owner has not yet dismissed together with the new ones, one for each generation. */
async function withStoredGaps(newGaps) {
  const storedGaps = (await loadFromDevice("gaps")) ?? [];
  const gapByGeneration = new Map();
  for (const gap of [...storedGaps, ...newGaps]) {
    gapByGeneration.set(gap.generation, gap);
  }
  return [...gapByGeneration.values()];
}

function handshakeStatement(side, hello, welcome) {
  return statement(`handshake/${side}`, hello, { ...welcome, signature: "" }, PAGE_ADDRESS);
}

function handshakeError(reason, facts) {
  return new ApiError(`handshake.${reason}`, tell(`line.${reason}`, facts));
}
