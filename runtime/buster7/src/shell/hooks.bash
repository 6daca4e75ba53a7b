# shellcheck shell=bash disable=SC2016,SC2059
# Makes bash 3.2 or later take commands from buster7, and mark its prompts and commands (OSC 133).
# The argument is the session's folder, whose name is the nonce of the marks.

__b7_folder=$1 __b7_nonce=${1##*/} __b7_history=$1/history __b7_eval=${1%/*}/eval.bash
__b7_ended=1 __b7_started=0 __b7_last='' __b7_partial='' __b7_options=$SHELLOPTS
__b7_marked='' __b7_hooks='' __b7_text='' __b7_debug='' __b7_is_bound=''

# The prompts name these variables instead of holding the marks, so an exported PS1 marks nothing.
\printf -v __b7_prompt '\e]133;A;nonce=%s\a' "$__b7_nonce"
\printf -v __b7_more '\e]133;A;k=s;nonce=%s\a' "$__b7_nonce"
\printf -v __b7_input '\e]133;B;nonce=%s\a' "$__b7_nonce"
\printf -v __b7_output '\e]133;C;nonce=%s\a' "$__b7_nonce"
# Formats for printf. ESC E ends the line, where a line feed would split the write in two.
__b7_taken="\e]133;E;nonce=$__b7_nonce\a%s\e]133;T;%s;nonce=$__b7_nonce\a\eE$__b7_output"
__b7_done="\e]133;D;%s;nonce=$__b7_nonce\a"

# Throughout, `&& :` keeps a status without tripping `set -e`, and 2>/dev/null keeps `set -x` quiet.
# bash copies a function at each call, so what is seldom needed is in functions of its own.

# Reads the waiting command, shows it in place of the line that called this, and leaves in
# __b7_text what that line is to evaluate. The argument only restores `$_`.
__b7_take() {
    builtin local code="$?" IFS='' header='' shown='' text=''
    __b7_text=''
    { builtin read -rd '' header; builtin read -rd '' shown; builtin read -rd '' text; } \
        <"$__b7_folder/command"
    [[ -n $header ]] || return "$code"
    builtin printf "$__b7_taken" "$shown" "${header% *}" >|/dev/tty
    __b7_ended='' __b7_is_bound=1 text=$__b7_partial$text __b7_partial=''
    [[ -o interactive-comments ]] || builtin shopt -s interactive_comments
    # The whole list is parsed before its first command runs, and that command is `return`.
    if __b7_evaluate $'return 0; { :\n'"$text"$'\n}'; then
        # As one group, the text stops as a whole when it is interrupted or an expansion fails.
        __b7_text="{ $text"$'\n{ __b7_finish "$_" && :; } 2>/dev/null; }'
    else
        __b7_take_unparsed || return "$code"
    fi
    builtin history -s -- "$text"
    [[ $header = *- && -z $__b7_debug && ! -o xtrace ]] || __b7_prepare_text
    return "$code"
}

# shellcheck source=/dev/null
if ((BASH_VERSINFO[0] < 5)); then
    __b7_evaluate() { builtin source "$__b7_eval" "$1"; }
else
    __b7_evaluate() { builtin eval "$1"; }
fi

# Keeps `text` and fails if it is the start of a command. Otherwise bash is to report the error.
__b7_take_unparsed() {
    if __b7_is_incomplete "$text"; then
        __b7_partial=$text$'\n' __b7_ended=incomplete
        return 1
    fi
    __b7_wrong=$text __b7_text='builtin source "$__b7_eval" "$__b7_wrong"'
}

__b7_prepare_text() {
    [[ $header != *' sane' ]] || command stty sane
    [[ -z $__b7_debug || $text != *set* ]] || __b7_text="builtin trap - DEBUG; $__b7_text"
    if [[ -o xtrace ]]; then
        builtin set +x
        __b7_text="set -x; $__b7_text"
    fi
}

__b7_is_incomplete() {
    case $(builtin printf '%s\n' "$1" | BASH_ENV='' LC_ALL=C "$BASH" -n 2>&1) in
    *'unexpected EOF'* | *'unexpected end of file'* | *'delimited by end-of-file'*) ;;
    '') [[ $1 = *'<<'* || $1 = *\\ ]] ;;
    *) return 1 ;;
    esac
}

# Runs after each command from buster7, which may have replaced PROMPT_COMMAND.
__b7_finish() {
    builtin local code="$?"
    builtin printf "$__b7_done" "$code" >|/dev/tty
    __b7_ended=1 __b7_last=$1
    [[ ! -o errexit ]] || __b7_end_strict_mode
    [[ ${PROMPT_COMMAND[*]-} = "$__b7_hooks" ]] || __b7_install_hooks
    return "$code"
}

# Runs before the user's own hooks, so that what they print is not taken for the command's output.
__b7_end_command() {
    builtin local code="$?"
    [[ -n $__b7_ended && ${HISTFILE-} = "$__b7_history" && ! -o errexit ]] || __b7_end_line "$code"
    return "$code"
}

__b7_end_line() {
    [[ -n $__b7_ended ]] || builtin printf "$__b7_done" "$1" >|/dev/tty
    __b7_ended=${__b7_ended:-1}
    [[ ! -o errexit ]] || __b7_end_strict_mode
    builtin export HISTFILE="$__b7_history"
}

# `set -e`, and the `-u` and `-o pipefail` that came with it, last for one command line.
__b7_end_strict_mode() {
    builtin set +e
    [[ :$__b7_options: = *:nounset:* ]] || builtin set +u
    [[ :$__b7_options: = *:pipefail:* ]] || builtin set +o pipefail
}

# Under `set -e` a failure would end the shell. This ends only the command line, as Ctrl-C does.
__b7_on_error() {
    builtin local code="$?"
    [[ $- = *e* && $BASH_SUBSHELL = 0 ]] || return 0
    # With a trap for the signal, the line would go on. It is safer that the shell ends.
    builtin trap -p INT >|"$__b7_folder/trap"
    [[ ! -s $__b7_folder/trap ]] || return 0
    builtin printf "$__b7_done" "$code" >|/dev/tty
    __b7_ended=1
    __b7_end_strict_mode
    builtin kill -INT $$
    # bash acts on the signal before its next command, and forgets it once the trap has returned.
    :
}

# Runs after the user's own hooks, because any hook or command may have set the prompts anew.
__b7_prepare_prompt() {
    # After a command that was taken and changed none of these, all is still in place.
    [[ $__b7_ended$__b7_is_bound = 11 && $__b7_marked = "${PS0-}${PS1-}${PS2-}" && -t 9 &&
        ${PROMPT_COMMAND[*]-} = "$__b7_hooks" && $__b7_options = "$SHELLOPTS:${BASHOPTS-}" ]] ||
        __b7_repair
    __b7_started=0 __b7_ended='' __b7_is_bound=''
    [[ -z $__b7_debug ]] || builtin eval "builtin $__b7_debug"
}

__b7_repair() {
    builtin local prompt='\[${__b7_prompt-}\]' input='\[${__b7_input-}\]'
    # bash prints PS0 before each command of a line. Only element 0 exists, so one mark is sent.
    builtin local output='${__b7_output[__b7_started++]-}'
    builtin local more='\[${__b7_more[__b7_started=0]-}\]'
    if [[ -n ${__b7_first+set} ]]; then
        [[ $PS1 != "$PS2" ]] || PS1=$__b7_first
        builtin unset __b7_first
    fi
    builtin local first="${PS1-}" second="${PS2-}" before="${PS0-}"
    first=${first//"$prompt"/} second=${second//"$more"/}
    PS1=$prompt${first//"$input"/}$input
    PS2=$more${second//"$input"/}$input
    PS0=${before//"$output"/}$output
    __b7_marked=$PS0$PS1$PS2
    if [[ $__b7_ended = incomplete ]]; then __b7_first=$PS1 PS1=$PS2; else __b7_partial=''; fi
    builtin shopt -s promptvars
    [[ -o vi || -o emacs ]] || builtin set -o emacs
    # insert-comment puts this on the line and enters it, whatever any key is bound to.
    builtin bind 'set comment-begin { __b7_take "$__b7_last" && : "$_"; } 2>/dev/null; \eval "$__b7_text" #'
    # The prompt goes to standard error, which a command may have redirected for good.
    [[ -t 9 ]] || builtin printf %s "$__b7_prompt$__b7_input" >|/dev/tty
    __b7_install_hooks
    __b7_options=$SHELLOPTS:${BASHOPTS-}
}

# Since bash 5.1, assigning to PROMPT_COMMAND replaces only element 0, so the last hook lives on
# to put the first one back.
__b7_install_hooks() {
    builtin local first=$'{ __b7_end_command && :; } 2>/dev/null\n'
    builtin local last='{ __b7_end_command && :; __b7_prepare_prompt; } 9>&2 2>/dev/null'
    builtin local hook hooks own="${PROMPT_COMMAND-}"
    own=${own//"$first"/} hooks=()
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)); then
        # shellcheck disable=SC2178
        PROMPT_COMMAND=$first${own//$'\n'"$last"/}$'\n'$last
    else
        PROMPT_COMMAND[0]=$first${own:-:}
        for hook in "${PROMPT_COMMAND[@]}"; do
            if [[ $hook != "$last" ]]; then hooks+=("$hook"); fi
        done
        PROMPT_COMMAND=("${hooks[@]}" "$last")
    fi
    __b7_hooks=${PROMPT_COMMAND[*]}
}

# Before 4.4 there is no PS0, so a DEBUG trap marks the start of what a person enters.
__b7_before_command() {
    [[ $BASH_COMMAND = __b7_* ]] || builtin printf %s "$__b7_output" >|/dev/tty
}

if [[ ! -o vi && ! -o emacs ]]; then builtin set -o emacs; fi
# The keys in the macro do nothing by themselves, so losing one is harmless. The terminal's unread
# answers to queries begin with ESC [, and vi mode would run the rest of them as commands.
for __b7_keymap in emacs vi-insert vi-command; do
    ((BASH_VERSINFO[0] < 5)) || builtin bind -m "$__b7_keymap" '"\e[": skip-csi-sequence'
    builtin bind -m "$__b7_keymap" '"\036\036": kill-whole-line'
    builtin bind -m "$__b7_keymap" '"\036\034": insert-comment'
    builtin bind -m "$__b7_keymap" '"\e[24;8~": "\036\036\036\034"'
done
# Without this, a tab that a person pastes would complete a word.
builtin bind 'set enable-bracketed-paste on' 2>/dev/null

# Traps are read through a file, because bash 3.2 forgets them in a command substitution.
builtin trap -p ERR >|"$__b7_folder/trap"
if [[ ! -s $__b7_folder/trap ]]; then
    builtin set -E
    builtin trap '{ __b7_on_error "$_"; } 2>/dev/null' ERR
fi
# An old bash does not recover from __b7_on_error under a DEBUG trap. So that trap, the user's or
# ours, is removed for a text that may use `set -e`, and each prompt sets it again.
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)); then
    builtin trap -p DEBUG >|"$__b7_folder/trap"
    __b7_debug=$(<"$__b7_folder/trap")
    : "${__b7_debug:="trap '{ __b7_before_command; builtin trap - DEBUG; } 2>/dev/null' DEBUG"}"
fi
builtin unset __b7_keymap
builtin export HISTFILE="$__b7_history"
__b7_install_hooks
