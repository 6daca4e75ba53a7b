# shellcheck shell=bash
# bash reads this through --rcfile. It runs the user's own files, and then adds the hooks.

__b7_folder=$B7_SHELL_FOLDER
unset B7_SHELL_FOLDER

# Many rc files start tmux unless they are already inside it. This server does not exist.
export TMUX=$__b7_folder/tmux,0,0

# shellcheck source=/dev/null
if [[ ${B7_LOGIN_SHELL-} = 1 ]]; then
    if [[ -r /etc/profile ]]; then . /etc/profile; fi
    if [[ -r ~/.bash_profile ]]; then
        . ~/.bash_profile
    elif [[ -r ~/.bash_login ]]; then
        . ~/.bash_login
    elif [[ -r ~/.profile ]]; then
        . ~/.profile
    elif [[ -r ~/.bashrc ]]; then
        . ~/.bashrc
    fi
elif [[ -r ~/.bashrc ]]; then
    . ~/.bashrc
fi

unset TMUX
# This says that the user's files have ended, even if they have made the hooks impossible.
\printf '\e]133;A;nonce=%s\a' "${__b7_folder##*/}"
# shellcheck source=/dev/null
\. "${__b7_folder%/*}/hooks.bash" "$__b7_folder"
