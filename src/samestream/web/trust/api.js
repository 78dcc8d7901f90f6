// The calls that several sections of the Trust page make.
import { notify } from "../components/notices.js";
import { call, useGet } from "../connection/api.js";

/** Sets, renews or revokes a contract through the route at `path`, and shows what the resident says of that. */
export async function changeTrust(path, body) {
  const result = await call("POST", path, body);
  for (const notice of result.notices) {
    notify(notice.message);
  }
}

/** Returns the widest contract of each scope, by the scope's name. It is empty until they have been fetched. */
export function useContractPresets() {
  const { value: views = [] } = useGet("context/views");
  const contractViews = views.filter((view) => view.contract);
  return Object.fromEntries(contractViews.map((view) => [view.view, view.contract]));
}
