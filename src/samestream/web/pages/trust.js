// The Trust page: contracts, snapshots, devices and chat apps.
import { html } from "../components/html.js";
import { Channels } from "../trust/channels.js";
import { Contracts } from "../trust/contracts.js";
import { Devices } from "../trust/devices.js";
import { Snapshots } from "../trust/snapshots.js";

/** The page. Each of its sections fetches what it shows. */
export function TrustPage() {
  return html`<div class="sheet">
    <div>
      <${Contracts} />
      <${Snapshots} />
      <${Devices} />
      <${Channels} />
    </div>
  </div>`;
}
