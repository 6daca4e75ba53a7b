#!/usr/bin/env bash
# Stands in for a coding agent. It copies the bytes it reads to FOLDER/read, and draws nothing
# until told: each line written to FOLDER/orders is run, then counted by a byte in FOLDER/obeyed.
folder=$1

listen() {
    cat <&3 >>"$folder/read" &
    reader=$!
}

stop_listening() {
    kill "$reader"
    wait "$reader" 2>/dev/null
}

read_only() {
    dd bs=1 count="$1" >>"$folder/read" 2>/dev/null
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
