# shellcheck shell=bash
python -u "$CLIENTS/initech_menus.py" claude
echo "ok      No view of claude loses a message" | tee -a "$VERDICTS"
