#!/usr/bin/env bash
# Stands in for a coding agent. It copies the bytes it reads to FOLDER/read, and draws its screen
# when told: each line written to FOLDER/orders is run, then counted by a byte in FOLDER/obeyed.
folder=$1

# While FOLDER/composer exists, shows at the saved cursor whether any text awaits its submit key.
compose() {
    local LC_ALL=C key rest length=0
    while IFS= read -r -N 1 key; do
        if [[ $key == $'\e' ]]; then
            while IFS= read -r -N 1 rest && key+=$rest && [[ $rest == [][0-9\;] ]]; do :; done
            [[ $key == $'\e[200~' ]] && read -r -d $'\e' rest
        fi
        [[ -e $folder/composer ]] || continue
        case $key in
            $'\r' | $'\t' | $'\e[13;5u') [[ -e $folder/ignores_submit ]] || length=0 ;;
            $'\x7f') length=$((length - 1)) ;;
            $'\e[201~' | ?) length=$((length + 1)) ;;
            *) continue ;;
        esac
        if ((length > 0)); then printf '\e8\e[Ktext'; else printf '\e8\e[K'; fi
    done
}

listen() {
    tee -a "$folder/read" <&3 > >(compose) &
    reader=$!
}

stop_listening() {
    kill "$reader"
    wait "$reader" 2>/dev/null
}

read_only() {
    dd bs=1 count="$1" 2>/dev/null | tee -a "$folder/read" | compose
}

await_input() {
    until read -r -t 0; do sleep 0.02; done
}

show() {
    cat "$folder/output"
}

stty raw -echo opost
exec 3<&0
listen
rm -f "$folder/orders"
mkfifo "$folder/orders"
exec 4<>"$folder/orders"
printf . >>"$folder/starts"
while IFS= read -r -u 4 order; do
    eval "$order"
    printf . >>"$folder/obeyed"
done
