# yaml-language-server: $schema=specsmith.schema.json
format: 1
name: initech
version: 0.2.0
description: Watch and steer a team of coding agents, each in its own terminal.
instructions: >-
  Call initech_status first to learn the agents' names and what each is doing. Give an agent work
  with initech_send, wait for it with initech_status's wait_for instead of polling, then read the
  result with initech_peek. A message that is Queued will be delivered once that is safe, so do not
  send it again. An agent that is waiting shows a dialog meant for a person: answer it with
  initech_send's keys only if you were asked to make that choice.
errors: text
calls: concurrent

types:
  Activity:
    description: running, idle, waiting (a dialog or an open menu needs a person) or dead.
    enum: [running, idle, waiting, dead]
  AgentStatus:
    description: One agent.
    fields:
      name: {type: string, required: true, description: Its name.}
      activity: {type: Activity, required: true, description: What it is doing.}
      alive: {type: boolean, required: true, description: Whether its program runs.}
      bead_id: {type: string, required: true, nullable: true, description: Its work item.}
      memory: {type: integer, minimum: 0, required: true, description: Bytes resident in its whole process tree.}
      queued: {type: integer, minimum: 0, description: How many messages wait for it.}
      timers: {type: integer, minimum: 0, description: How many timers are set for it.}
      waiting_on: {type: string, description: "The question that its dialog asks, or else why its queue is held."}
      background: {type: string, description: "What it still runs in the background, even when its turn has ended."}
      problem: {type: string, description: "Why it could not start, how it ended, or the error that stopped its last turn."}
      notice: {type: string, description: Why it has a new conversation in place of its last one.}
      branch: {type: string, description: The branch that its worktree is on.}
      changed: {type: integer, minimum: 0, description: "How many files it has changed since that branch left its base, committed or not."}
      ahead: {type: integer, minimum: 0, description: How many commits it has that its base lacks.}
      merged: {type: boolean, description: "Present once its base has all its commits, squashed or rebased too."}
      worktree: {type: string, description: The folder of its own git worktree.}
      worktree_problem: {type: string, description: Why the branch and its counts are missing or old.}
      undelivered:
        type: array
        items: string
        description: Its last five queued or timed messages that failed or may have, since initech started.
  Timer:
    description: A message that waits for its time.
    fields:
      id: {type: integer, minimum: 0, required: true, description: Its number.}
      agent: {type: string, required: true, description: Who gets it.}
      due: {type: string, required: true, description: "When, in RFC 3339."}
      message: {type: string, required: true, description: "What it says, cut at 80 characters."}
  Connection:
    description: How a client reaches the MCP server.
    fields:
      url: {type: string, required: true, description: "Its address, as in the banner."}
      port: {type: integer, minimum: 0, required: true, description: Its port.}
      token: {type: string, required: true, description: The bearer token.}
      clients: {type: integer, minimum: 0, required: true, description: How many clients are connected or were seen lately.}
      claude: {type: string, required: true, description: The command that connects Claude Code.}
      curl: {type: string, required: true, description: A command that calls initech_status with curl.}

parameters:
  agent: {type: string, required: true, positional: true, maxLength: 200, description: "The agent's name, from initech_status."}
  path: {type: string, minLength: 1, maxLength: 4096, description: "Narrows the diff to one file or folder, from the top of the worktree."}

tools:
  initech_peek:
    title: Peek at an agent
    group: Observation
    description: >-
      Read the last lines of one agent's terminal, scrollback included, as plain text. A reply holds
      at most 40,000 bytes. Its first line says so if text is missing. With diff, it reads what the
      agent has changed in its worktree instead. Call initech_status first to learn the agents'
      names.
    effect: read
    cli: peek
    uses: [agent, path]
    input:
      lines: {type: integer, minimum: 1, maximum: 10000, default: 50, description: How many lines.}
      diff: {type: boolean, default: false, description: "Give a unified diff of its work against its base, committed or not."}
    examples:
      - {agent: eng1, lines: 100}
      - {agent: eng1, diff: true}

  initech_patrol:
    title: Peek at every agent
    group: Observation
    description: >-
      Read the last lines of every agent's terminal, as a JSON object from name to text. The agents
      share 40,000 bytes equally, and a text says when it was cut. Call initech_status first to see
      what each is doing.
    effect: read
    cli: patrol
    input:
      lines: {type: integer, minimum: 1, maximum: 10000, default: 20, description: How many lines of each.}
    output: {type: object, additionalProperties: string}

  initech_status:
    title: List the agents
    group: Observation
    description: >-
      List the agents with their activity, work item (bead), branch and memory. Call this first: the other
      tools need these names. With wait_for, it returns once one of those agents has finished its
      work and its queue, needs a person or is dead, or else at the timeout; read activity to see
      which.
    effect: read
    cli: status
    input:
      wait_for: {type: array, items: {type: string, maxLength: 200}, maxItems: 100, description: The agents to wait for.}
      timeout: {type: duration, maximum: 50s, default: 50s, description: How long wait_for may wait.}
    output: {type: array, items: AgentStatus}
    examples:
      - {}
      - {wait_for: [eng1, eng2], timeout: 30s}

  initech_send:
    title: Send a message
    group: Actions
    description: >-
      Give an agent a message, which is submitted once, whole and alone. The reply begins
      "Delivered", or "Queued" with the reason if the agent is starting, shows a dialog or a menu, or
      holds a person's draft. A queued message is delivered later, in order: do not send it again. A message
      that starts with / or ! acts as it would if typed, as /compact does. To answer a dialog or
      interrupt on purpose, give keys with an empty message; they are pressed at once. From an
      agent's own pane, keys and ! are for a supervisor only. Call
      initech_status first to learn the agents' names.
    effect: destructive
    cli: send
    uses: [agent]
    input:
      message: {type: string, required: true, positional: true, maxLength: 100000, description: What to say. Empty with keys.}
      enter: {type: boolean, default: true, description: "Whether to submit it. If false, it is left in the agent's input."}
      keys:
        type: array
        items: {type: string, maxLength: 40}
        maxItems: 100
        description: Keys to press in place of a message, such as enter, escape, down, ctrl+c or 1.
    examples:
      - {agent: eng1, message: Run make test and fix what fails.}
      - {agent: eng1, message: "", keys: [escape]}

  initech_at:
    title: Send a message later
    group: Actions
    description: >-
      Send an agent a message after a delay. The timer survives a restart of initech, and its message
      waits for an agent that is stopped or not ready. Call initech_status first to learn the agents'
      names.
    effect: destructive
    cli: at
    uses: [agent]
    input:
      message: {type: string, required: true, positional: true, minLength: 1, maxLength: 100000, description: What to say.}
      delay: {type: duration, required: true, positional: true, maximum: 8760h, description: "How long from now, such as 30s, 5m or 1h30m."}
    examples:
      - {agent: eng1, message: Report your progress., delay: 5m}

  initech_restart:
    title: Restart an agent
    group: Actions
    description: >-
      End an agent's program and all that it started, then start it again. It keeps its bead, queue
      and timers. Claude Code, Codex and Gemini CLI also resume their conversation, unless fresh is
      set. Call initech_status first to learn the agents' names.
    effect: destructive
    cli: restart
    uses: [agent]
    input:
      fresh: {type: boolean, default: false, description: Start a new conversation.}
    examples:
      - {agent: eng1}
      - {agent: eng1, fresh: true}

  initech_stop:
    title: Stop an agent
    group: Actions
    description: >-
      End an agent's program and all that it started. It stays in the fleet, and its queue and timers
      wait for initech_start. Stopping twice is fine. Call initech_status first to learn the agents'
      names.
    effect: destructive
    cli: stop
    uses: [agent]

  initech_start:
    title: Start an agent
    group: Actions
    description: >-
      Start an agent that is dead, in its last conversation if it has one. One that runs is left as
      it is. Call initech_status first to learn the agents' names.
    effect: write
    cli: start
    uses: [agent]

  initech_add:
    title: Add an agent
    group: Roster
    description: >-
      Add and start an agent, which lasts until it is removed. It is named after its role, with the
      next free number if that name is taken (eng becomes eng2, and so does eng1). It runs as that
      role is configured, or with the defaults, in a worktree or folder of its own. Call initech_status
      first to see the agents there are.
    effect: write
    cli: add
    input:
      role: {type: string, required: true, positional: true, pattern: "^[A-Za-z0-9_-]{1,64}$", description: "Its role: up to 64 letters, digits, _ and -."}
    examples:
      - {role: eng}

  initech_remove:
    title: Remove an agent
    group: Roster
    description: >-
      Stop an agent and take it out of the fleet, with its bead, queue and timers. No file is deleted,
      and an agent named in initech.yaml is back when initech next starts. Call initech_status first
      to learn the agents' names.
    effect: destructive
    cli: remove
    uses: [agent]

  diff:
    group: Commands only
    description: Show what an agent has changed in its worktree since its branch left its base, committed or not.
    effect: read
    mcp: false
    uses: [agent, path]
    examples:
      - {agent: eng1}
      - {agent: eng1, path: src}

  bead:
    group: Commands only
    description: Set or clear an agent's work item, which status and its pane show.
    effect: write
    mcp: false
    input:
      id: {type: string, positional: true, minLength: 1, maxLength: 100, description: The work item's id.}
      agent: {type: string, required: true, env: INITECH_AGENT, maxLength: 200, description: Whose it is.}
      clear: {type: boolean, default: false, description: Clear it instead.}
    examples:
      - {id: ini-42, agent: eng1}

  timers:
    group: Commands only
    description: List the timers, soonest first, or cancel one and list the rest.
    effect: write
    mcp: false
    input:
      cancel: {type: integer, minimum: 0, maximum: 9007199254740991, description: The id of a timer to cancel.}
    output: {type: array, items: Timer}

  interrupt:
    group: Commands only
    description: Press Escape in an agent's terminal.
    mcp: false
    uses: [agent]

  mcp:
    group: Commands only
    description: Print the MCP server's address and token, and commands that connect to it.
    effect: read
    mcp: false
    output: Connection

  down:
    group: Commands only
    description: Stop every agent and quit initech. Conversations, added agents, timers and queued messages are kept.
    mcp: false
