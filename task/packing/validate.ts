// Usage: node validate.js SCHEMA TASK_JSON
// tfx packs nearly any task.json, and the service refuses a wrong one only when the extension is installed.

import * as fs from "node:fs";

import Ajv from "ajv-draft-04";

const [schema, manifest] = process.argv.slice(2).map((file): object => JSON.parse(fs.readFileSync(file, "utf8")));
const validator = new Ajv({ allErrors: true, strict: false, unicodeRegExp: false });
if (!schema || !validator.validate(schema, manifest)) {
  console.error(validator.errorsText(validator.errors, { dataVar: "task.json", separator: "\n" }));
  process.exitCode = 1;
}
