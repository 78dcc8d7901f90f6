// Proving this browser to the resident, and the resident to it.
import { tell } from "../i18n/phrases.js";
import { Refusal, request } from "../connection/http.js";
import { holds, newKey, personaId, proof, publicKey, random, sign, statement } from "./signatures.js";
import { keep, load } from "./device_storage.js";

const address = (location.origin + location.pathname).replace(/\/(index\.html)?$/, "").toLowerCase();
const distrust = (why, facts) => new Refusal(`handshake.${why}`, tell(`line.${why}`, facts));

/** With the `code` of a link, the browser is paired and pins the persona anew. */
export async function shakeHands(code) {
  const known = await load("key");
  if (!code && !known) throw distrust("unpaired");
  try {
    return await attempt(known ?? (await newKey()), code);
  } catch (error) {
    if (code && error.code === "handshake.revoked") return attempt(await newKey(), code);
    throw error;
  }
}

async function attempt(key, code) {
  const pin = await load("pin");
  const hello = { device_key: await publicKey(key), challenge: random(32), seen: pin?.state.seq ?? 0 };
  const welcome = await (await request("POST", "hello", hello)).json();
  const terms = (side) => statement(`handshake/${side}`, hello, { ...welcome, signature: "" }, address);
  const id = await personaId(String(welcome.persona_key));
  const keys = await keysOf(welcome);
  const meant = code ? id.startsWith(code.slice(0, 16)) : keys[0] === pin?.persona_key && keys.includes(pin.key);
  if (!meant || !(await holds(keys.at(-1), welcome.signature, terms("persona")))) throw distrust("impostor");
  const signed = terms("device");
  const pairing = code ? await proof(code.slice(16), signed) : null;
  const generation = code ? 0 : pin.state.generation;
  const stay = true; // a page cannot follow the persona to another address, and can still read what is here
  const answer = { challenge: welcome.challenge, signature: await sign(key, signed), pairing, generation, stay };
  const admission = await request("POST", "handshake", answer).catch((error) => {
    throw error.code === "handshake.unpaired" ? distrust(code ? "spent" : "unpaired") : error;
  });
  const { token, receipt, gaps } = await admission.json();
  const unread = code ? [] : [...((await load("gaps")) ?? []), ...gaps];
  const lost = [...new Map(unread.map((gap) => [gap.generation, gap])).values()];
  const bond = { token, id, keys, gaps: lost, session: welcome.challenge.slice(0, 16) };
  const why = !code && discontinuity(pin.state, receipt.state_version, welcome.ancestor);
  if (why) throw distrust(why, { seen: pin.state.seq });
  await keep("key", key);
  await keep("gaps", lost); // before the pin moves on, after which the resident does not name them again
  await accept(bond, receipt);
  return bond;
}

export async function accept(bond, receipt) {
  const named = receipt.persona_id === bond.id && receipt.session_id === bond.session;
  const text = statement("receipt", { ...receipt, signature: "" });
  if (!named || !(await holds(bond.keys.at(-1), receipt.signature, text))) throw distrust("receipt");
  await keep("pin", { persona_key: bond.keys[0], key: bond.keys.at(-1), state: receipt.state_version });
}

/** The persona's keys in order, each signed with the one before. */
async function keysOf({ persona_key, rotations }) {
  const keys = [persona_key];
  for (const { public_key, signature } of rotations) {
    if (await holds(keys.at(-1), signature, statement("rotation", keys.at(-1), public_key))) keys.push(public_key);
  }
  return keys;
}

function discontinuity(seen, now, ancestor) {
  if (now.generation !== seen.generation) return now.generation < seen.generation && "outdone";
  return now.seq < seen.seq ? "rollback" : ancestor !== seen.hash && "fork";
}
