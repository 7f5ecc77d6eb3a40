import { describeQuarantine } from '../context/quarantine-reason.ts';
// Builds the pane's header and status lines: the current activity and the available actions.
import type { ProposalExecution } from '../gate/execution/proposal-execution.ts';
import type { RunbookRunner } from '../runbooks/runner.ts';
import type { InputPromptKind } from '../session/shell-integration/prompt-detection.ts';
import type { ModelSelector } from '../workspace/model-selector.ts';
import { describeModelLocation } from '../workspace/request-history.ts';
import type { Tab } from '../workspace/tab.ts';
import type { TabController } from '../workspace/tab-controller.ts';
import { describeError } from '../workspace/transcript.ts';
import type { KeyAction, KeyBindings } from './input/keymap.ts';
import type { PaneView, TextSpan } from './pane/snapshot.ts';

type StatusItems = (TextSpan | { progress: number } | [KeyAction, string][])[];

const INPUT_PROMPT_MESSAGES: Record<InputPromptKind, string> = {
  password: 'The shell is waiting for a password. Type it there.',
  pager: 'A pager is waiting for you. Press q in it to go on.',
  question: 'The shell is waiting for your answer.',
  screen: 'A full-screen program is waiting for you.',
  prompt: 'The shell is waiting for you.',
};

const getIdentifyHints = (isUnidentified: boolean): [KeyAction, string][] =>
  isUnidentified ? [['identify', 'identify']] : [];

const formatElapsedSeconds = (startedAt: number) => `${Math.floor((Date.now() - startedAt) / 1000)} s`;

function buildModelHeader({ context, modelSelector, requestHistory }: TabController): TextSpan[] {
  const { model, metadata } = modelSelector;
  const destination = metadata?.destination ?? (modelSelector.endpoint?.local ? undefined : modelSelector.endpoint);
  const { latestRequest } = requestHistory;
  const contextPercent =
    latestRequest &&
    latestRequest.resolvedModel.model === model &&
    Math.ceil((100 * latestRequest.tokenCount) / latestRequest.resolvedModel.contextTokens);
  if (!context.policy.ai) return [{ text: 'AI is off', tone: 'bold' }];
  // A remote destination is listed first, so that a long model name cannot truncate it.
  const nameSpan: TextSpan = { text: model ?? 'no model', tone: 'bold' };
  const locationSpans: TextSpan[] = destination
    ? [{ text: describeModelLocation(destination), tone: destination.local ? 'dim' : 'warn' }]
    : [];
  return [
    ...(destination?.local ? [nameSpan, ...locationSpans] : [...locationSpans, nameSpan]),
    ...(contextPercent ? [{ text: `context ${contextPercent}%`, tone: 'dim' } as const] : []),
  ];
}

export function buildPaneHeader(tabController: TabController): TextSpan[] {
  const isRunbookActive = tabController.runbookController.activeRunner && tabController.agent.state.type === 'idle';
  return [...buildModelHeader(tabController), ...(isRunbookActive ? [{ text: 'runbook: no model is involved' }] : [])];
}

function describeSelectedModel({ model, metadata, endpoint, installedModels }: ModelSelector): string {
  const destination = metadata?.destination ?? (endpoint?.local ? undefined : endpoint);
  const locationText = destination ? (destination.local ? ' on this machine' : ` at ${destination.host}`) : '';
  if (model) return `${model}${locationText}`;
  return installedModels?.length
    ? `one of ${installedModels
        .map(({ name }) => name)
        .slice(0, 3)
        .join(', ')}${installedModels.length > 3 ? '…' : ''}`
    : `a model that you choose${locationText}`;
}

function buildModelErrorSpans({ lastError }: ModelSelector): TextSpan[] {
  if (!lastError) return [];
  const { text, fix } = describeError(lastError);
  return [{ text: `${text} ${fix}`.trim(), tone: 'warn' }];
}

function buildAiOffStatus({ context, modelSelector }: TabController, isVerbose: boolean): StatusItems {
  const { problem, aiLocked, aiChosen } = context.policy;
  if (problem) return [{ text: problem, tone: 'bad' }, [['toggleAi', 'try again']]];
  if (aiLocked) return [{ text: `${aiLocked}.` }];
  const sharedScope = aiChosen ? 'what is printed from then on' : 'this screen and what follows';
  const text = `Turning it on shares ${sharedScope}, with secrets removed, with ${describeSelectedModel(modelSelector)}${isVerbose ? ', and only when you ask. It can only propose: your key press runs a command' : ''}.`;
  const hints: StatusItems[number] = [
    ['toggleAi', 'turn AI on'],
    ['runbook', 'runbooks'],
    ['help', 'help'],
  ];
  // A small pane fits only the explanation or the model error. Show the error: nothing can be shared while it lasts.
  return [...(modelSelector.lastError && !isVerbose ? [] : [{ text }]), hints, ...buildModelErrorSpans(modelSelector)];
}

function describeExecution({ phase, currentCheck, proposal }: ProposalExecution): string {
  if (phase === 'verification' && currentCheck?.role === 'wait') return 'Rollout in progress';
  const [command = ''] = (currentCheck ?? proposal).command.split('\n');
  const shortCommand = command.length > 60 ? `${command.slice(0, 59)}…` : command;
  return {
    baseline: 'Checking before the change',
    command: `Running ${shortCommand}`,
    verification: `Checking ${shortCommand}`,
  }[phase];
}

function buildPendingStatus(execution: ProposalExecution, isUnidentified: boolean): StatusItems {
  const explanation = execution.isInterruptDeferred
    ? 'It cannot be recalled, and is interrupted if it starts.'
    : 'The link may have stalled. It can still run.';
  const subject = execution.phase === 'command' ? 'the command' : 'a check';
  return [
    {
      text: `Pending: the shell has not confirmed ${subject} · ${formatElapsedSeconds(execution.startedAt)}`,
      tone: 'warn',
    },
    { text: explanation, tone: 'dim' },
    [...getIdentifyHints(isUnidentified), execution.isInterruptDeferred ? ['closeTab', 'close'] : ['stop', 'stop']],
  ];
}

function buildRunningStatus(
  execution: ProposalExecution,
  { inputPromptKind, state }: Tab['session']['shellTracker'],
): StatusItems {
  if (execution.isPending) return buildPendingStatus(execution, state === 'unknown');
  const hints: [KeyAction, string][] =
    execution.phase === 'command'
      ? [
          ['stop', 'interrupt'],
          ['share', 'send output so far'],
        ]
      : [['stop', 'stop']];
  return [
    { text: `${describeExecution(execution)} · ${formatElapsedSeconds(execution.startedAt)}`, tone: 'dim' },
    ...(inputPromptKind ? [{ text: INPUT_PROMPT_MESSAGES[inputPromptKind], tone: 'warn' } as const] : []),
    // During the baseline the card is still displayed, with its own keys.
    ...(execution.phase === 'baseline' ? [] : [hints]),
  ];
}

function buildAgentStatus(
  { agent: { state: agentState }, context, modelSelector, transcript }: TabController,
  isUnidentified: boolean,
): StatusItems {
  switch (agentState.type) {
    case 'thinking':
      return [
        {
          text: agentState.retryMessage ?? `Thinking · ${formatElapsedSeconds(agentState.startedAt)}`,
          tone: agentState.retryMessage ? 'warn' : 'dim',
        },
        [['stop', 'stop']],
      ];
    case 'paused':
      return [
        { text: agentState.reason },
        [
          ['retry', 'continue'],
          ['ask', 'ask'],
          ['model', 'model'],
          ['runbook', 'runbooks'],
        ],
      ];
    case 'held':
      return [
        { text: describeQuarantine(agentState.output) },
        agentState.output.quarantineReason === 'unidentified'
          ? [...getIdentifyHints(!context.target), ['share', 'share'], ['retry', 'skip']]
          : [
              ['share', 'preview'],
              ['retry', 'go on without'],
            ],
      ];
    case 'proposing':
      return [];
    case 'idle':
      if (!modelSelector.model)
        return [
          ...buildModelErrorSpans(modelSelector),
          [
            ['model', 'choose a model'],
            ['runbook', 'runbooks'],
            ['toggleAi', 'AI off'],
          ],
        ];
      return [
        ...(transcript.entries.at(-1)?.kind === 'error' ? [] : buildModelErrorSpans(modelSelector)),
        [...getIdentifyHints(isUnidentified), ['explain', 'explain'], ['ask', 'ask'], ['viewSent', 'what was sent']],
      ];
  }
}

function buildRunbookStatus(
  { state: runnerState, stepLabel, currentStep }: RunbookRunner,
  isUnidentified: boolean,
): StatusItems {
  const navigationHints: [KeyAction, string][] = [
    ['runbook', 'jump'],
    ['stop', 'stop'],
  ];
  if (runnerState.type === 'paused')
    return [{ text: runnerState.reason, tone: 'warn' }, [['retry', 'go on'], ...navigationHints]];
  if (runnerState.type === 'blank') {
    return [
      { text: `${stepLabel} needs <${runnerState.name}>: ${currentStep.command.split('\n')[0]}` },
      [['approve', 'fill in'], ['dismiss', 'skip'], ...navigationHints],
    ];
  }
  if (runnerState.type !== 'waiting') return [];
  return [
    { text: `${stepLabel} waits for a shell's prompt.`, tone: 'dim' },
    [...getIdentifyHints(isUnidentified), ...navigationHints],
  ];
}

function buildStatusItems(
  { session, disconnectExitCode }: Tab,
  tabController: TabController,
  isVerbose: boolean,
): StatusItems {
  const { gate, modelSelector, context, promptIdentifier, agent } = tabController;
  if (disconnectExitCode !== undefined) {
    return [
      { text: `The connection ended with status ${disconnectExitCode}.`, tone: 'warn' },
      [
        ['retry', 'reconnect'],
        ['closeTab', 'close'],
      ],
    ];
  }
  if (modelSelector.pullProgress) {
    const { model, status, completed, total } = modelSelector.pullProgress;
    return [
      { text: `Downloading ${model}: ${status}` },
      { progress: total ? Math.min(completed / total, 1) : 0 },
      [['stop', 'cancel']],
    ];
  }
  if (promptIdentifier.isBusy) return [{ text: 'Identifying the shell…', tone: 'dim' }];
  if (gate.execution && (!gate.currentProposal || gate.execution.currentCheck))
    return buildRunningStatus(gate.execution, session.shellTracker);
  if (gate.currentProposal) return [];
  const { activeRunner: runner } = tabController.runbookController;
  if (runner && agent.state.type === 'idle')
    return buildRunbookStatus(runner, session.shellTracker.state === 'unknown');
  return context.policy.ai
    ? buildAgentStatus(tabController, session.shellTracker.state === 'unknown')
    : buildAiOffStatus(tabController, isVerbose);
}

export function buildStatusView(
  tab: Tab,
  tabController: TabController,
  keymap: KeyBindings,
  isVerbose: boolean,
): PaneView['status'] {
  return buildStatusItems(tab, tabController, isVerbose).map((item) =>
    Array.isArray(item)
      ? { hints: item.map(([action, description]) => [keymap.getLabel(action), description] as const) }
      : item,
  );
}
