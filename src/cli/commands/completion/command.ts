import { Argument, type Command } from 'commander';

// Each script delegates to `opspilot complete`, so it stays valid across releases and sees newly saved names.
// The first output line says whether to complete files too. Each further line is `word<TAB>description`.
const COMPLETION_SCRIPTS = {
  bash: String.raw`# opspilot. In ~/.bashrc: eval "$(opspilot completion bash)"
_opspilot() {
  local files word
  COMPREPLY=()
  {
    read -r files
    while IFS=$'\t' read -r word _; do COMPREPLY+=("$word"); done
  } < <(opspilot complete -- "@{COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  [[ $files == files ]] || compopt +o default 2>/dev/null
  return 0
}
complete -o default -F _opspilot opspilot
`,
  zsh: String.raw`#compdef opspilot
# In ~/.zshrc, after compinit: eval "$(opspilot completion zsh)". Or save it as _opspilot in a directory of $fpath.
_opspilot() {
  local -a lines candidates
  lines=("@{(@f)$(opspilot complete -- "@{(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  candidates=("@{(@)@{(@)lines[2,-1]%$'\t'}/$'\t'/:}")
  local -i before=$compstate[nmatches]
  _describe opspilot candidates
  if [[ $lines[1] == files ]]; then
    compset -P '--[a-z-]##='
    _files
  fi
  (( compstate[nmatches] > before ))
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _opspilot "$@"; else compdef _opspilot opspilot; fi
`,
  fish: `# opspilot. Save it as ~/.config/fish/completions/opspilot.fish
function __opspilot_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l typed (commandline -ct)
    set -l lines (opspilot complete -- $words "$typed" 2>/dev/null)
    test "$lines[1]" = files; and __fish_complete_path "$typed"
    set -e lines[1]
    string join \\n -- $lines
end
complete -c opspilot -f -a '(__opspilot_complete)'
`,
};

export function declareCompletionCommands(program: Command): void {
  program
    .command('completion')
    .description('Print the script that completes commands, options and saved names in a shell')
    .addArgument(
      new Argument('<shell>', 'the script begins by saying where it goes').choices(Object.keys(COMPLETION_SCRIPTS)),
    )
    // The scripts use @{ for the shell's ${, which a template literal would interpolate.
    .action(
      (shell: keyof typeof COMPLETION_SCRIPTS) =>
        void process.stdout.write(COMPLETION_SCRIPTS[shell].replaceAll('@{', '${')),
    );
  program
    .command('complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => (await import('./candidates.ts')).printCandidates(program, words));
}
