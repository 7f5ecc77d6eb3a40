const SUDO_PREFIX_SOURCE = /(?:sudo(?: -[EHin]+| (?:-u ?|--user[= ])[\w.-]+)* )?/.source;

/**
 * Returns the client as `command` calls it: with its `sudo`, and with those of `options` that select where it acts.
 * Returns undefined if a check could reach another cluster, daemon or user than `command` does: the calls differ, one
 * is behind a wrapper or a variable, or an option's value is not literal. `names` and `options` are regular expressions.
 */
export function findClientPrefix(command: string, names: string, options: string): string | undefined {
  const calls = [
    ...command.matchAll(new RegExp(`(?:^|[;&|\\n] *)(${SUDO_PREFIX_SOURCE}(?:${names}))(?= )([^;&|\\n]*)`, 'g')),
  ];
  const clients = calls.map(([, client, rest = '']) => {
    const selectors = [...rest.matchAll(new RegExp(` (?:${options})(?:[= ]((?:'[^']*')?\\S*)|(?<= -\\w)\\S+)`, 'g'))];
    const isLiteral = selectors.every(([, value = '']) => /^([\w.:/@~-]+|'[^'\\]+')$/.test(value));
    return isLiteral ? client + selectors.map(([option]) => option).join('') : undefined;
  });
  const remainder = calls.reduce((text, [call]) => text.replace(call, ';'), command);
  const isIndirect =
    new RegExp(`(?<![\\w.-])(?:${names}) `).test(remainder) ||
    /\b(KUBECONFIG|DOCKER_\w+|CONTAINER_(HOST|CONNECTION)|XDG_RUNTIME_DIR|DBUS_\w+)\b/.test(command);
  return new Set(clients).size === 1 && !isIndirect ? clients[0] : undefined;
}

/** Returns the `sudo` prefix with which `command` runs one of `programs`, a regular expression, or else ''. */
export function findSudoPrefix(command: string, programs: string): string {
  const prefixes = command.matchAll(
    new RegExp(`(?:^|[;&|\\n] *)(${SUDO_PREFIX_SOURCE})(?:${programs})(?![\\w-])`, 'g'),
  );
  return [...prefixes].map(([, prefix]) => prefix).find(Boolean) ?? '';
}
