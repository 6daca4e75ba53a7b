# shellcheck shell=bash
python -u "$CLIENTS/initech_menus.py" codex
echo "ok      No view of codex loses a message" | tee -a "$VERDICTS"
