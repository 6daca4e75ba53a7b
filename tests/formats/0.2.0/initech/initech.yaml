format: 1
project: sample
roles: [qa, coder]
claude_command: [sh, -c, cat]
role_overrides:
  qa:
    command: [sh, -c, 'echo ready; while read -r line; do echo "$line" >> got; done']
    agent_type: generic
  coder: {command: ["./claude"], dir: /usr, agent_type: generic}
