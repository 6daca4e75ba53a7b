# Read as .zshenv through ZDOTDIR. Hands zsh back to the user's own files, and marks prompts and
# commands (OSC 133) once those have run.

typeset -g __b7_nonce=$B7_MARK_NONCE
if (( ${+B7_USER_ZDOTDIR} )); then ZDOTDIR=$B7_USER_ZDOTDIR; else unset ZDOTDIR; fi
unset B7_MARK_NONCE B7_USER_ZDOTDIR

# Text is literal and may hold comments, unless the user's files say otherwise.
setopt no_bang_hist interactive_comments

# The end-of-line mark is printed before any hook runs, so it carries the end of the command.
typeset -g __b7_end=$'%{\e]133;D;%?;nonce='$__b7_nonce$'\a%}'

__b7_start_command() {
    builtin printf '\e]133;C;nonce=%s\a' "$__b7_nonce"
    sched +0 __b7_mark_prompts
}

__b7_end_command() {
    local code=$?
    if [[ ! -o prompt_sp || ! -o prompt_cr || ${PROMPT_EOL_MARK-} != *"$__b7_end"* ]]; then
        builtin printf '\e]133;D;%s;nonce=%s\a' "$code" "$__b7_nonce"
    fi
}

# Runs just before each prompt, because any hook or command may have set the prompts anew.
__b7_mark_prompts() {
    emulate -L zsh
    local prompt_mark=$'%{\e]133;A;nonce='$__b7_nonce$'\a%}'
    local more=$'%{\e]133;A;k=s;nonce='$__b7_nonce$'\a%}'
    local input=$'%{\e]133;B;nonce='$__b7_nonce$'\a%}'
    typeset -g +x PS1=$prompt_mark${${PS1//"$prompt_mark"}//"$input"}$input
    typeset -g +x PS2=$more${${PS2//"$more"}//"$input"}$input
    typeset -g +x PROMPT_EOL_MARK=$__b7_end${${PROMPT_EOL_MARK-%B%S%#%s%b}//"$__b7_end"}
    typeset -ga precmd_functions preexec_functions
    precmd_functions=(__b7_end_command ${precmd_functions:#__b7_*} __b7_mark_prompts)
    preexec_functions=(${preexec_functions:#__b7_*} __b7_start_command)
}

# A scheduled command runs before the next prompt, whatever has been done to the lists of hooks.
zmodload zsh/sched && sched +0 __b7_mark_prompts

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source "${ZDOTDIR-$HOME}/.zshenv"; fi
