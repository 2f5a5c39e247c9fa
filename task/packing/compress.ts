// Usage: node compress.js QUALITY FOLDER PROGRAM...
// Writes each program into the folder, compressed with Brotli. Node can unpack that on every agent.

import * as fs from "node:fs";
import * as path from "node:path";
import * as zlib from "node:zlib";

const [quality, folder = ".", ...programs] = process.argv.slice(2);
const params = {
  [zlib.constants.BROTLI_PARAM_QUALITY]: Number(quality),
  [zlib.constants.BROTLI_PARAM_LGWIN]: zlib.constants.BROTLI_MAX_WINDOW_BITS,
};
fs.mkdirSync(folder, { recursive: true });
for (const program of programs) {
  const compressed = zlib.brotliCompressSync(fs.readFileSync(program), { params });
  fs.writeFileSync(path.join(folder, `${path.basename(program)}.br`), compressed);
}
