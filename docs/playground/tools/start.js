/** Builds the site, and with `--serve` serves it until it is interrupted. */

import { buildSite, serveSite } from "./site.js";

await buildSite();
if (process.argv.includes("--serve"))
  console.log(`The playground is at ${(await serveSite()).url}`);
