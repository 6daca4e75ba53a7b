# Makes zsh take commands from buster7, and mark its prompts and commands (OSC 133).
# The argument is the session's folder, whose name is the nonce of the marks.

typeset -g __b7_folder=$1 __b7_nonce=${1:t} __b7_text= __b7_header= __b7_lenient=
# The end-of-line mark is printed before any hook runs, so it carries the end of the command.
typeset -g __b7_end=$'%{\e]133;D;%?;nonce='$__b7_nonce$'\a%}'

__b7_mark() {
    builtin printf '\e]133;%s;nonce=%s\a' "$1" "$__b7_nonce" >|/dev/tty
}

# The widget that replaces the line with the waiting command, and enters it.
__b7_take() {
    {
        __b7_load || return 0
        # These stay as they are set here, because the line is parsed after the widget returns.
        builtin setopt no_local_options no_correct no_correct_all no_bang_hist interactive_comments
        builtin zle -R
        __b7_mark "T;${__b7_header% *}"
        builtin zle .accept-line
    } 2>/dev/null
}

__b7_load() {
    builtin emulate -L zsh
    local -a fields
    fields=("${(@0)$(<$__b7_folder/command)}")
    [[ -n $fields[1] ]] || return 1
    __b7_header=$fields[1] __b7_text=$fields[3]
    BUFFER=$__b7_text
    # The editor is slow to draw a long text, and cannot hold every byte in every locale.
    if [[ $CONTEXT = start ]] && { (( $#__b7_text > 16384 )) || [[ $BUFFER != "$__b7_text" ]] }; then
        BUFFER='eval "$__b7_text"'
    fi
    CURSOR=$#BUFFER POSTDISPLAY=
}

__b7_start_command() {
    {
        [[ $__b7_header != *' sane' ]] || command stty sane
        __b7_header=
        __b7_mark C
        __b7_schedule
    } 2>/dev/null
}

# Runs before the user's own hooks, so that what they print is not taken for the command's output.
__b7_end_command() {
    {
        local code=$?
        if [[ ! -o prompt_sp || ! -o prompt_cr || ! -t 1 || ${PROMPT_EOL_MARK-} != *"$__b7_end"* ]]
        then
            __b7_mark "D;$code"
        fi
        if [[ -o err_exit ]]; then __b7_end_strict_mode; fi
    } 2>/dev/null
}

# `set -e`, and the `-u` and `-o pipefail` that came with it, last for one command line.
__b7_end_strict_mode() {
    builtin setopt no_local_options no_err_exit ${=__b7_lenient}
}

# Under `set -e` a failure would end the shell. A trap that fails ends only the command line.
if (( ! ${+functions[TRAPZERR]} )); then
    TRAPZERR() {
        {
            local code=$?
            [[ -o err_exit && $ZSH_SUBSHELL = 0 ]] || return 0
            __b7_end_strict_mode
            return $code
        } 2>/dev/null
    }
fi

# Runs just before each prompt, because any hook or command may have set all of this anew.
__b7_prepare_prompt() {
    {
        local code=$?
        __b7_lenient=
        [[ -o no_unset ]] || __b7_lenient+=' unset'
        [[ -o pipe_fail ]] || __b7_lenient+=' no_pipe_fail'
        builtin setopt no_local_options zle
        __b7_install
        return $code
    } 2>/dev/null
}

__b7_install() {
    builtin emulate -L zsh
    local prompt_mark=$'%{\e]133;A;nonce='$__b7_nonce$'\a%}'
    local more=$'%{\e]133;A;k=s;nonce='$__b7_nonce$'\a%}'
    local input=$'%{\e]133;B;nonce='$__b7_nonce$'\a%}'
    typeset -g +x PS1=$prompt_mark${${PS1//"$prompt_mark"}//"$input"}$input
    typeset -g +x PS2=$more${${PS2//"$more"}//"$input"}$input
    typeset -g +x PROMPT_EOL_MARK=$__b7_end${${PROMPT_EOL_MARK-%B%S%#%s%b}//"$__b7_end"}
    typeset -ga precmd_functions preexec_functions
    precmd_functions=(__b7_end_command ${precmd_functions:#__b7_*} __b7_prepare_prompt)
    preexec_functions=(${preexec_functions:#__b7_*} __b7_start_command)

    builtin zle -N __b7_take
    local keymap
    for keymap in main emacs viins vicmd; do
        builtin bindkey -M $keymap $'\e[24;8~' __b7_take
    done
    export HISTFILE=$__b7_folder/history
    SAVEHIST=0
}

# A scheduled command runs before the next prompt, whatever has been done to the lists of hooks.
# This one leaves `$?` and `$_` as they were.
__b7_schedule() {
    builtin sched +0 '__b7_prepare_prompt "$_" && : "$_"'
}

builtin zmodload zsh/sched && __b7_schedule
