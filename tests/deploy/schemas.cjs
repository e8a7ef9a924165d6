// Writes a JSON Schema for each of these TypeScript types into the folder given. Run it where they are installed.
const fs = require("fs");
const path = require("path");
const { createGenerator } = require(path.resolve("node_modules/ts-json-schema-generator"));

const operator = "@kubernetes-models/prometheus-operator/monitoring.coreos.com/v1";
const types = {
  Dashboard: ["Dashboard", "@grafana/schema"],
  PodMonitor: ["IPodMonitorSpec", `${operator}/PodMonitorSpec`],
  ServiceMonitor: ["IServiceMonitorSpec", `${operator}/ServiceMonitorSpec`],
  PrometheusRule: ["IPrometheusRuleSpec", `${operator}/PrometheusRuleSpec`],
};

const compilerOptions = { strict: true, skipLibCheck: true, module: "esnext", moduleResolution: "bundler" };
fs.writeFileSync("tsconfig.json", JSON.stringify({ compilerOptions }));

for (const [name, [type, from]] of Object.entries(types)) {
  fs.writeFileSync("entry.ts", `import type { ${type} } from "${from}"; export type Entry = ${type};`);
  const options = { path: "entry.ts", tsconfig: "tsconfig.json", skipTypeCheck: true, jsDoc: "none" };
  const schema = createGenerator({ ...options, expose: "none" }).createSchema("Entry");
  fs.writeFileSync(path.join(process.argv[2], `${name}.json`), JSON.stringify(schema));
}
