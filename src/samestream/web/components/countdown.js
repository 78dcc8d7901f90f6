// Counts down the time that a contract has left.
import { useEffect, useState } from "./html.js";

const SECOND_MS = 1000;

/** Returns the seconds that are left until an ISO time, and renders again each second. For no time it returns NaN. */
export function useSecondsUntil(time) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), SECOND_MS);
    return () => clearInterval(timer);
  }, []);
  return (Date.parse(time) - now) / SECOND_MS;
}
