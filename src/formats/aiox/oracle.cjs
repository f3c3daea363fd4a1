// Drives AIOX's own session module. Takes the module's path, and a list of jobs on standard input.
// Each job's steps run on its project at their own times; what AIOX then reads is printed.
const fs = require('node:fs');

const RealDate = Date;
let clock = 0;
globalThis.Date = class extends RealDate {
  constructor(...parts) {
    super(...(parts.length ? parts : [clock]));
  }
  static now() {
    return clock;
  }
};
const { SessionState } = require(process.argv[2]);

async function run({ root, steps, now }) {
  const session = new SessionState(root, { autoMigrate: false });
  await session.loadSessionState();
  for (const [time, method, ...values] of steps) {
    clock = time;
    await session[method](...values);
  }
  clock = now;
  const state = await session.loadSessionState();
  return {
    state: state.session_state,
    valid: SessionState.validateSchema(state).isValid,
    crash: (await session.detectCrash()).isCrash,
    summary: session.getResumeSummary(),
    review: (await session.handleResumeOption('review')).summary,
    resumed: await session.handleResumeOption('continue'),
  };
}

(async () => {
  const results = [];
  for (const job of JSON.parse(fs.readFileSync(0, 'utf8'))) results.push(await run(job));
  console.log(JSON.stringify(results));
})();
