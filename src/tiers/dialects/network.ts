import { createLiteralWord, type ShellWord } from '../../shell/word.ts';
import { buildAbbreviationPattern } from '../abbreviation.ts';
import type { CommandInvocation } from '../command-invocation.ts';
import type { EffectSpec } from '../effect-spec.ts';

/** `rel.oad` matches rel, relo, reloa and reload: network prompts take any prefix that is not ambiguous. */
function compileCommandPattern(list: string): RegExp {
  const source = list
    .replace(/\n\s*/g, '')
    .replace(/(?<=[a-z])\.([a-z-]+)/g, (_, rest: string) => buildAbbreviationPattern(rest, 0));
  return new RegExp(`^(?:do |run )?(?:${source})(?: |$)`, 'i');
}

/** Cisco IOS and NX-OS, Arista EOS, Junos, Huawei VRP, RouterOS and FortiOS. The first match decides. */
const buildDeviceRules = (): [RegExp, EffectSpec][] => [
  [compileCommandPattern('rel.oad cancel'), ['change', 'cancel', 'host', { object: 'a reload' }]],
  [
    compileCommandPattern(
      'rel.oad|reb.oot|request system (reboot|halt|power-off)|/?system (reboot|shutdown)|exe.cute (reboot|shutdown)|redundancy force-switchover|restart',
    ),
    ['outage', 'restart', 'device'],
  ],
  [
    compileCommandPattern(`wr.ite e.rase|era.se|format|del.ete (/\\w+ )*\\S+:\\S*|del.ete$|file delete|request system zeroize|load (factory-default|override)|
      reset saved-configuration|/?system reset-configuration|exe.cute factoryreset\\d?|factory-reset|conf.igure replace|copy \\S+ start\\S*(?<!copy run\\S* start\\S*)`),
    ['dataLoss', 'erase', 'file', { verb: 'erases or replaces', object: 'configuration or files' }],
  ],
  [
    compileCommandPattern(`shu.tdown|(no|undo|default) (int.erface|router|vlan|ip (route|routing|address)|feature|spanning-tree|switchport$|vrf|neighbor|bgp|ospf)|
      neighbor \\S+ shut.down|sw.itchport tr.unk al.lowed vl.an (\\d\\S*|none)|(del.ete|deactivate) (interfaces|protocols|routing-options|vlans|security|system)|
      set interfaces .*disable|/?interface( \\w+)? disable|cle.ar (ip )?(bgp(?!.* (soft|in|out)\\b)|ospf( \\d+)? (process|neighbor)|route \\*)|deb.ug (all|ip packet)`),
    ['connectivityLoss', 'takeDown', 'route', { object: 'links or routing' }],
  ],
  [
    compileCommandPattern(
      '(no|undo) (username|aaa|enable|ip ssh|line|access-list|ip access-list)|crypto key zeroize|transport input none',
    ),
    ['lockout', 'modify', 'permission', { object: 'who can log in' }],
  ],
  [
    compileCommandPattern(
      '(sh.ow|dis.play|more) (ru.nning-config|star.tup-config|conf.iguration|cur.rent-configuration|sav.ed-configuration|full-configuration|tech\\S*|snmp community|key|\\S+:\\S*)|/?export|show$',
    ),
    ['credentialAccess', 'print', 'configuration', { object: 'the configuration, with its secrets' }],
  ],
  [
    compileCommandPattern('ping6?|trace.route|tracert|ssh|telnet'),
    ['remoteAccess', 'connect', 'host', { verb: 'contacts', object: 'another host' }],
  ],
  [
    compileCommandPattern('sh.ow|dis.play|dir|get|pwd|ter.minal (len.gth|wid.th)|\\?|/[a-z /-]+ print(?!.*file)'),
    'readOnly',
  ],
  [compileCommandPattern('wr.ite|copy run\\S* start\\S*|commit|save'), ['change', 'save', 'configuration']],
];

let cachedRules: ReturnType<typeof buildDeviceRules> | undefined;

const OUTPUT_FILTER_PATTERN =
  /^(i|inc?|incl|include|e|ex|exc|excl|exclude|b|beg?|begin|s|sec|section|count|match|except|find|last|grep|egrep|head|tail|no-more|json|xml|display|compare)( |$)/i;

export function analyzeNetworkLines(call: CommandInvocation, lines: ShellWord): void {
  cachedRules ??= buildDeviceRules();
  for (const { 0: rawLine, index } of lines.text.matchAll(/[^\r\n;]+/g)) {
    const line = rawLine.trim().replace(/\s+/g, ' ').slice(0, 1000);
    if (/^(!|$)/.test(line)) continue;
    const word = createLiteralWord(
      line,
      call.name === 'network' ? { start: index, end: index + rawLine.length } : lines,
    );
    const spec = cachedRules.find(([pattern]) => pattern.test(line))?.[1] ?? ['change', 'modify', 'device'];
    // After a filter, a bar with no space round it is part of the filter's pattern.
    const stages = line.split(/ \| ?|^[^|]*\|(?! )/).slice(1);
    call.subcommands.push(word);
    call.reportEffect(spec);
    if (
      line.includes('>') ||
      /\| ?(red|tee|app|save)/i.test(line) ||
      !stages.every((stage) => OUTPUT_FILTER_PATTERN.test(stage.trim()))
    )
      call.reportEffect(['change', 'send', 'file', { object: 'output to a file' }]);
    call.subcommands.pop();
  }
}
