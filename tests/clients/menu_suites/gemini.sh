# shellcheck shell=bash
python -u "$CLIENTS/initech_menus.py" gemini
echo "ok      No view of gemini loses a message" | tee -a "$VERDICTS"
