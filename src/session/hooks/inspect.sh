# Resolves the paths of an approved command on the host where it runs. Every hook runs this with /bin/sh.
# It reads directories and symbolic links, never a file's contents. docs/hooks.md describes the plan.
# Arguments: `check PLAN` prints `ok` or a refusal; `report PLAN DOTGLOB` prints the field of a P mark.
# Expects `candidates`: extended regular expressions, one of which matches every path of a credential store.
export LC_ALL=C PATH="$PATH:/usr/bin:/bin"
exec 2>/dev/null </dev/null
plan=$2 tab=$(printf '\t') cwd=$(pwd -P) dotglob= elevated= IFS=

# Sets `physical` to the absolute path $1 with the links in its parent resolved, and in its last component if $2 is set.
# It follows a link into a directory that this user cannot enter too, since the command may run under sudo.
resolve_path() {
  physical=$1 link_count=0
  # Linux follows at most 40 links in one path.
  while [ "$((link_count += 1))" -le 41 ]; do
    case $physical in */. | */.. | */) parent=$physical suffix= ;; *) parent=${physical%/*}/ suffix=/${physical##*/} ;; esac
    until cd -P "$parent"; do
      [ "$parent" != / ] || return 1
      parent=${parent%/}
      suffix=/${parent##*/}$suffix parent=${parent%/*}/
    done
    physical=${PWD%/}$suffix first=${suffix#/}
    physical=${physical:-/} first=${first%%/*}
    [ -h "./$first" ] && [ -n "$2${suffix#/"$first"}" ] || return 0
    target=$(readlink "./$first") || return 1
    case $target in /*) physical=$target ;; *) physical=${PWD%/}/$target ;; esac
    physical=$physical${suffix#/"$first"}
  done
  return 1
}

# Calls the function $1 with each path that the glob $2 can stand for, and the number of them.
expand_glob() {
  callback=$1 glob=$2
  case ${glob%%/*} in
  '') ;;
  '~'*[!A-Za-z0-9_.-]*) return ;;
  '~'*) eval "home=${glob%%/*}" && glob=$home${glob#"${glob%%/*}"} ;;
  esac
  case $glob in /*) ;; *) return ;; esac
  set -- $glob
  match_count=$#
  [ "$1" = "$glob" ] || [ ! -e "$glob" ] || set -- "$@" "$glob"
  case $dotglob${glob##*/} in dotglob[*?[]*) set -- "$@" ${glob%/*}/.${glob##*/} ;; esac
  for match; do
    case $match in */. | */..) [ "$match" = "$glob" ] || continue ;; esac
    "$callback" "$match" "$match_count"
  done
}

# Calls the function $1 for each line of the plan, with `kind` set to its letter and `value` to the rest.
read_plan() {
  printf '%s\n' "$plan" | while read -r value; do
    kind=${value%"${value#?}"} value=${value#?}
    "$1"
  done
}

get_entry() { printf '%s\n' "$plan" | sed -n "s/^$1//p"; }

print_root() { resolve_path "$1" follow && printf '%s\n' "${physical%/}"; }
print_roots() { [ "$kind" != p ] || expand_glob print_root "$value"; }

check_path() {
  case $kind in [wW]) resolve_path "$1" follow ;; *) resolve_path "$1" '' ;; esac
  printf '%s\n' "$physical"
  IFS=$newline
  set -f
  for root in $roots; do
    case $physical/ in "$root"/*) echo protected ;; esac
    case $kind$root in [CW]"${physical%/}"/*) echo protected ;; esac
  done
  set +f
  IFS=
}
check_entry() { case $kind in [cCwW]) expand_glob check_path "$value" ;; esac; }

# Prints the physical path of $1 and its label $2; for a directory, those of the files under it. $3 counts links followed.
list_files() {
  if [ "$3" -gt 3 ] || ! resolve_path "$1" follow; then
    [ ! -e "$1" ] || echo '!'
  elif [ ! -d "$physical" ]; then
    [ ! -e "$physical" ] && [ -z "$elevated" ] || printf '%s\t%s\n' "$physical" "$2"
    # Under sudo, the command sees into a directory that this user cannot enter or list.
    if [ -n "$elevated" ] && [ ! -e "$physical" ] && { [ -d "./$first" ] || [ ! -r . ]; }; then echo '!'; fi
  elif [ "$kind" != r ]; then
    case $physical/ in "${tree:-none}"/*) return ;; esac
    set -- "$physical" '(' -path /proc -o -path /sys ')' -prune -o
    # Status 1 is a directory that this user cannot list, and so neither can the command, unless it runs under sudo.
    find "$@" -type f -name "$name" -print || [ "$?$elevated" = 1 ] || echo '!'
    find "$@" -type l -print | {
      tree=$1 depth=$((depth + 1))
      while read -r link; do
        if [ -d "$link" ]; then [ "$kind" = T ] || continue; else case ${link##*/} in $name) ;; *) continue ;; esac; fi
        list_files "$link" "${link##*/}" "$depth"
      done
    }
  fi
}

# grep prints no file name when it has one operand.
list_operand() { if [ "$2" = 1 ]; then list_files "$1" / 0; else list_files "$1" "${1##*/}" 0; fi; }

list_entry() {
  case $kind in
  n) name=$value ;;
  x) echo '!' ;;
  [rtT]) expand_glob list_operand "$value" ;;
  esac
}

newline='
'
if [ "$1" = check ]; then
  pattern=$(get_entry e) directory=$(get_entry d) roots=$(read_plan print_roots)
  if [ "${plan#*"$newline"}" = x ]; then
    echo unchecked
  elif [ "${directory:-$cwd}" != "$cwd" ] && ! { [ "$directory" -ef . ] && [ "${directory%/*}/" -ef .. ]; }; then
    echo moved
  elif read_plan check_entry | grep -qiE "^protected\$${pattern:+|$pattern}"; then
    echo protected
  else
    echo ok
  fi
  exit
fi

dotglob=$3 name='*' tree= depth=0 pattern=$(get_entry k)
case ${plan%%"$newline"*} in *s*) elevated=1 ;; esac
{
  # The plan's absolute paths say nothing about a working directory that cannot be reached from the root.
  [ -z "$cwd" ] || [ ! -x . ] || [ -d "$cwd" ] || echo '!'
  read_plan list_entry
  echo .
} | grep -iE "^[.!]\$|$candidates${pattern:+|$pattern}" |
  while IFS=$tab read -r physical label; do
    [ -e "$physical" ] && [ ! -r "$physical" ] && [ -z "$elevated" ] || printf '%s\t%s\n' "$physical" "$label"
  done | sed "s/%/%25/g; s/;/%3B/g; s/$tab/%09/g; s/[^ -~]/?/g; s/\$/%0A/; 2000q" | tr -d '\n'
