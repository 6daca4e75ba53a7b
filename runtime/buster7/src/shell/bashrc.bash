# shellcheck shell=bash
# Read through --rcfile. Runs the user's own ~/.bashrc, then marks prompts and commands (OSC 133).

__b7_nonce=$B7_MARK_NONCE
unset B7_MARK_NONCE

# Text is literal: "!" expands nothing, unless ~/.bashrc says `set -H`.
set +H

# shellcheck source=/dev/null
if [[ -r ~/.bashrc ]]; then . ~/.bashrc; fi

# Without this, a pasted tab would complete a word.
bind 'set enable-bracketed-paste on' 2>/dev/null

# The prompts name these variables instead of holding the marks, so an exported PS1 marks nothing.
printf -v __b7_prompt '\e]133;A;nonce=%s\a' "$__b7_nonce"
printf -v __b7_more '\e]133;A;k=s;nonce=%s\a' "$__b7_nonce"
printf -v __b7_input '\e]133;B;nonce=%s\a' "$__b7_nonce"
printf -v __b7_output '\e]133;C;nonce=%s\a' "$__b7_nonce"
__b7_started=0
__b7_ended=

# Runs first, so that what the user's hooks print is not taken for the command's output.
__b7_end_command() {
    local code=$?
    if [[ -z $__b7_ended ]]; then
        builtin printf '\e]133;D;%s;nonce=%s\a' "$code" "$__b7_nonce"
        __b7_ended=1
    fi
    return "$code"
}

# Runs last, because any hook or command may have set the prompts anew.
# shellcheck disable=SC2016
__b7_mark_prompts() {
    local prompt='\[${__b7_prompt-}\]' input='\[${__b7_input-}\]'
    # Bash prints PS0 before each command of a paste. Only element 0 exists, so one mark is sent.
    local output='${__b7_output[__b7_started++]-}' more='\[${__b7_more[__b7_started=0]-}\]'
    local first=${PS1-} second=${PS2-} before=${PS0-}
    first=${first//"$prompt"/}
    second=${second//"$more"/}
    PS1=$prompt${first//"$input"/}$input
    PS2=$more${second//"$input"/}$input
    PS0=${before//"$output"/}$output
    shopt -s promptvars
    __b7_started=0
    __b7_ended=
    __b7_install_hooks
}

# Since bash 5.1, assigning to PROMPT_COMMAND replaces only element 0, so the last hook lives on
# to put the first one back. `&& :` keeps the status without tripping `set -e`, and the
# redirections keep `set -x` quiet.
__b7_install_hooks() {
    local first=$'{ __b7_end_command && :; } 2>/dev/null\n'
    local last='{ __b7_end_command && :; __b7_mark_prompts; } 2>/dev/null'
    local hook hooks=() own=${PROMPT_COMMAND-}
    own=${own//"$first"/}
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 501)); then
        PROMPT_COMMAND[0]=$first${own//$'\n'"$last"/}$'\n'$last
        return
    fi
    PROMPT_COMMAND[0]=$first${own:-:}
    for hook in "${PROMPT_COMMAND[@]}"; do
        if [[ $hook != "$last" ]]; then hooks+=("$hook"); fi
    done
    PROMPT_COMMAND=("${hooks[@]}" "$last")
}
__b7_install_hooks
