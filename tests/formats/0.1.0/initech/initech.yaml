format: 1
project: sample
roles: [qa]
role_overrides:
  qa:
    command: [sh, -c, 'echo ready; while read -r line; do echo "$line" >> got; done']
    agent_type: generic
