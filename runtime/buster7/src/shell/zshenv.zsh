# zsh reads this as .zshenv through ZDOTDIR. It adds the hooks, and hands zsh back to the user's
# own files.

if (( ${+B7_USER_ZDOTDIR} )); then ZDOTDIR=$B7_USER_ZDOTDIR; else unset ZDOTDIR; fi
source "${B7_SHELL_FOLDER:h}/hooks.zsh" "$B7_SHELL_FOLDER"
unset B7_SHELL_FOLDER B7_USER_ZDOTDIR

# Many rc files start tmux unless they are already inside it. This server does not exist.
export TMUX=$__b7_folder/tmux,0,0
sched +0 unset TMUX

if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source "${ZDOTDIR-$HOME}/.zshenv"; fi
