# opspilot's hook for fish 3.3 and later. docs/hooks.md describes the marks and the delivery.
# Expects __op_nonce; __op_frame, the printf format that wraps a mark; __op_variables, the colon-separated names to
# report; __op_inspect, the text of inspect.sh; and optionally __op_files, an sh script whose output is reported too.
set -g __op_id (printf %07d%05d $fish_pid (random))
set -g __op_n 0
set -g __op_facts -
set -g __op_plan

function __op_mark
    printf $__op_frame "$__op_nonce;$__op_id;$argv" >/dev/tty
end

function __op_escape
    printf '%s\n' $argv | string replace -a % %25 | string replace -a ';' %3B | string replace -a \t %09 |
        string replace -ra '[[:cntrl:]]' '?' | string join %0A
end

function __op_list_facts
    for name in (functions --names)
        # fish ships these as functions that only add colour or convenience.
        if contains -- $name ls grep egrep diff man seq realpath cd history
            string match -q -- "$__fish_data_dir/*" (functions --details $name); and continue
            string match -q -- 'embedded:*' (functions --details $name); and continue
        end
        # An alias is a function that is described as `alias NAME BODY`.
        if not string match -q 'fish_*' -- $name
            functions --details --verbose -- $name | string replace -rf '^alias ([^ =]+)[ =]' 'alias $1='; and continue
        end
        echo function $name
    end
    for name in (string split : -- $__op_variables)
        set -q $name; and string replace -r '://.*@' :// -- "variable $name=$$name"
    end
    test -z "$__op_files"; or command sh -c $__op_files
    set -l files (string split -n : -- "$KUBECONFIG"); or set files ~/.kube/config
    for file in $files
        test -r $file; and string match 'current-context:*' <$file
    end
    echo jobs
    jobs 2>/dev/null | string replace -rf '.*\trunning\t' ''
end

function __op_has_flag
    string match -q "*$argv*" -- "$__op_plan[1]"
end

function __op_inspect_paths
    command /bin/sh -c $__op_inspect sh $argv (string join \n -- $__op_plan | string collect)
end

# A line that starts with a space is never written to disk, but stays in memory until the next command.
function __op_resume_history
    set -q __op_secret_line; or return 0
    builtin history delete --exact --case-sensitive -- $__op_secret_line (string trim -r -- $__op_secret_line | string collect)
    test "$fish_private_mode" != opspilot; or set -e fish_private_mode
    set -e __op_secret_line
end

function __op_started --on-event fish_preexec
    __op_mark "C;"(__op_escape $argv)
    if __op_has_flag r
        set -l report (__op_inspect_paths report)
        __op_mark "P;$report"
    end
end

function __op_finished --on-event fish_postexec
    set -l result $status
    # A background job produces no status, and leaves that of the previous command in place.
    if test "$status_generation" = "$__op_generation"; and string match -qr '&\s*$' -- $argv[1]
        set result 0
    end
    set -g __op_generation $status_generation
    __op_mark "D;$result"
end

function __op_prompt --on-event fish_prompt
    set __op_plan
    __op_resume_history
    set -l facts (__op_list_facts)
    if test "$facts" != "$__op_facts"
        set __op_facts "$facts"
        __op_mark "F;"(__op_escape $facts)
    end
    set __op_n (math $__op_n + 1)
    set -g __op_dir $PWD
    set -l physical (__op_escape (builtin realpath . 2>/dev/null))
    __op_mark "A;$__op_n;"(__op_escape $PWD)";$physical"
    for mode in default insert
        bind -M $mode \e\[24\;8~ __op_take
    end
    if functions -q fish_prompt; and not functions fish_prompt | string match -q '*__op_user_prompt*'
        functions -e __op_user_prompt
        functions -c fish_prompt __op_user_prompt
        function fish_prompt
            printf %s (__op_user_prompt | string collect)
            printf $__op_frame "$__op_nonce;$__op_id;B"
        end
    end
end

function __op_take
    set -l address (printf %s%08d $__op_id $__op_n)
    set -l size (command dd bs=1 count=5 </dev/tty 2>/dev/null | string match -r '^[0-9]{5}$'); or set size 1
    set -l text (command dd bs=1 count=(math $size) </dev/tty 2>/dev/null)
    set -l body (string replace -rf "^$address([0-9]+)$address\$" '$1' -- "$text")
    if test -z "$body"; or test "$PWD" != "$__op_dir"
        __op_mark 'R;elsewhere'
    else if string length -q -- (commandline); or commandline --search-mode
        __op_mark 'R;typed'
    else
        # 9037 is the separator between the command and its plan.
        set -l parts (string split -m 1 9037 $body | string replace -a 9 \\)
        set __op_plan (printf "$parts[2]")
        # The last space keeps an abbreviation from expanding.
        set -l line (printf $parts[1] | string collect)' '
        __op_has_flag h; and set line " $line"
        set -l result ok
        __op_has_flag c; and set result (__op_inspect_paths check; or echo unchecked)
        commandline -r -- $line
        commandline --is-valid 2>/dev/null; or set result syntax
        if test "$result" = ok
            if __op_has_flag h
                set -g __op_secret_line $line
                # From fish 4, a user's function can override the leading space.
                test -n "$fish_private_mode"; or set -g fish_private_mode opspilot
            end
            __op_mark X
            commandline -f execute
        else
            set __op_plan
            commandline -r ''
            __op_mark "R;$result"
        end
    end
end

set -l os (test -r /etc/os-release; and string replace -rf '^PRETTY_NAME="?([^"]*)"?' '$1' </etc/os-release; or uname)
__op_mark "H;fish;"(__op_escape (id -un) $hostname "$HOME" "$os")
