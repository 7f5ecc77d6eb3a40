// The messages between the main thread and the pane's worker. They must be plain, cloneable data.
import type { VisibleCardRange } from '../../gate/approval/card-visibility.ts';
import type { TerminalSize } from '../../session/transports/transport.ts';
import type { HighlightSpan } from '../../tiers/assessment.ts';
import type { Tier } from '../../tiers/tier.ts';
import type { TranscriptEntry } from '../../workspace/transcript.ts';

export type TextTone = 'plain' | 'dim' | 'bold' | 'good' | 'warn' | 'bad';

export interface TextSpan {
  text: string;
  tone?: TextTone;
}

/** A key and its current action. When space is short, hints are dropped from the end of the list. */
export type KeyHint = readonly [key: string, description: string];

export interface TabView {
  label: string;
  isActive: boolean;
  environment?: { name: string; colour: string };
  isUnencrypted: boolean;
  hasPendingCard: boolean;
}

export interface StatusBarView {
  tabs: TabView[];
  /** Persistent state indicators, such as a standing grant. */
  indicators: TextSpan[];
  /** Displayed instead of `hints`. */
  message?: TextSpan;
  hints: KeyHint[];
}

export interface CardView {
  id: string;
  tier: Tier;
  originLabel?: string;
  environment?: { name: string; colour: string };
  command: string;
  marks: HighlightSpan[];
  rows: [label: string, text: string, tone?: TextTone][];
  /** The label of a closed proposal, such as STALE. */
  closedLabel?: string;
  scrollKey: string;
  /** The reason why the proposal cannot run now. */
  notice?: string;
  hints: KeyHint[];
  scrollOffset: number;
}

export type InputModeView =
  | {
      kind: 'text-input';
      title: string;
      beforeCursor: string;
      afterCursor: string;
      validationError?: string;
      hints: KeyHint[];
    }
  | {
      kind: 'picker';
      title: string;
      query: string;
      items: { label: string; detail: string }[];
      selectedIndex: number;
      hints: KeyHint[];
    }
  | {
      kind: 'viewer';
      id: number;
      title: string;
      sections: { heading: string; text: string }[];
      scroll: number;
      hints: KeyHint[];
    };

export interface PaneView extends TerminalSize {
  /** The pane is below the shell, and its first row also serves as the divider. */
  isStacked: boolean;
  header: TextSpan[];
  entries: TranscriptEntry[];
  /** The note that is streaming in. */
  streamingNote?: string;
  /** The current activity and the available actions. */
  status: (TextSpan | { progress: number } | { hints: KeyHint[] })[];
  /** Rows scrolled back from the end of the conversation. */
  scroll: number;
  /** The key that shows the rest of a note that does not fit. */
  expandKey: string;
  card?: CardView;
  inputMode?: InputModeView;
}

export interface ViewSnapshot {
  cols: number;
  hasLightBackground: boolean;
  isAsciiOnly: boolean;
  statusBar: StatusBarView;
  pane?: PaneView;
}

export interface RenderedFrame {
  cols: number;
  statusBar: string;
  pane?: TerminalSize & {
    lines: string[];
    cursor?: { x: number; y: number };
    /** Which of the card's lines are in `lines`. */
    visibleCardRange?: VisibleCardRange;
    /** The maximum scroll offset of the conversation or the viewer. */
    maxScrollOffset: number;
  };
}
