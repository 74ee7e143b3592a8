// Asks Gemini CLI's own code for its verdicts. Usage: node gemini.mjs PACKAGE_FOLDER < questions.json
// Each question has a project's folder and some calls. The answer has, for each, a list of verdicts.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

const load = file => import(join(process.argv[2], 'dist/src', file));
const { createPolicyEngineConfig, PolicyEngine, HookPlanner } = await load('index.js');
const { isEnabled } = await load('tools/mcp-client.js');
const { generateValidName } = await load('tools/mcp-tool.js');
console.debug = console.log = console.warn = () => {};

const answers = [];
for (const { folder, calls } of await json(process.stdin)) {
  const settings = JSON.parse(readFileSync(join(folder, '.gemini/settings.json'), 'utf8'));
  const workspacePoliciesDir = join(folder, '.gemini/policies');
  const engine = new PolicyEngine(await createPolicyEngineConfig({ ...settings, workspacePoliciesDir }, 'default'));
  const hooks = (settings.hooks?.BeforeTool ?? []).map(({ matcher, hooks: [config] }) => ({ matcher, config }));
  const planner = new HookPlanner({ getHooksForEvent: () => hooks });
  const verdicts = [];
  for (const { server, tool, annotations, args } of calls) {
    const name = generateValidName(`${server}_${tool}`);
    const { decision } = await engine.check({ name, args }, server, annotations);
    const entry = settings.mcpServers[server];
    // A trusted server's tool gives no confirmation to show, whatever the engine decides.
    const isUnasked = decision === 'allow' || entry.trust;
    if (decision === 'deny' || !isEnabled({ name: tool }, server, entry)) verdicts.push('denied');
    else verdicts.push(isUnasked && !planner.createExecutionPlan('BeforeTool', { toolName: name }) ? 'allowed' : 'asked');
  }
  answers.push(verdicts);
}
process.stdout.write(JSON.stringify(answers), () => process.exit(0));
