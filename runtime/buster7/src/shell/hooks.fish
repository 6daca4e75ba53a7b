# Makes fish take commands from buster7, and mark its prompts and commands (OSC 133).
# The argument is the session's folder, whose name is the nonce of the marks.

set -g __b7_folder $argv[1]
set -g __b7_nonce (string replace -r '.*/' '' -- $argv[1])
set -gx fish_history ''
string match -q -- "$__b7_folder/*" "$TMUX"; and set -eg TMUX

function __b7_mark
    printf '\e]133;%s;nonce=%s\a' $argv[1] $__b7_nonce >/dev/tty
end

# Replaces the line with the waiting command, and enters it.
function __b7_take
    if commandline --paging-mode; or commandline --search-mode
        # The daemon presses the key again if it gets no mark.
        commandline -f cancel
        return
    end
    set -l fields (string split0 <$__b7_folder/command)
    test -n "$fields[1]"; or return
    set -g __b7_text $fields[3]
    # After a space, no abbreviation is under the cursor.
    commandline --replace -- "$__b7_text "
    # The editor would keep a text that it rejects, and is slow to draw a long one.
    if test (string length -- "$__b7_text") -gt 16384; or not commandline --is-valid 2>/dev/null
        commandline --replace 'eval $__b7_text'
    end
    __b7_mark "T;"(string split ' ' -- $fields[1])[1]
    set -g __b7_taken
    commandline -f execute
end

function __b7_start_command --on-event fish_preexec
    __b7_mark C
end

function __b7_end_command --on-event fish_postexec
    __b7_mark "D;$status"
    set -e __b7_taken
end

# Handlers run in the order of their definition. Ours comes first, so that what the user's handlers
# print is not taken for the command's output.
for handler in (functions --handlers | string replace -rf '^fish_postexec\s+' '')
    test $handler = __b7_end_command; or functions $handler | source
end

# Runs before each prompt, because any command may have defined the prompt or the keys anew.
function __b7_prepare_prompt --on-event fish_prompt
    if set -q __b7_taken
        __b7_mark D
        set -e __b7_taken
    end
    __b7_mark A
    for mode in default insert visual replace
        bind --mode $mode \e\[24\;8~ __b7_take
    end
    if not functions fish_prompt | string match -q '*__b7_user_prompt*'
        functions --erase __b7_user_prompt
        functions --copy fish_prompt __b7_user_prompt
        function fish_prompt
            set -l lines (__b7_user_prompt)
            printf '%s\e]133;B;nonce=%s\a' (string join \n -- $lines '' | string collect -a) $__b7_nonce
        end
    end
end
