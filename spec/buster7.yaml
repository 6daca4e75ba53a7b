format: 1
name: buster7
command: b7
version: 0.1.0
description: Terminals that agents drive and people can watch.
instructions: >-
  Make a terminal with new_session, then run commands in it with send_input: one call returns a
  command's output and exit code, and the shell keeps its state. Wait with send_input's wait or
  until instead of polling. read_screen and search_screen reach the scrollback. Sessions outlive
  this connection, so end yours with kill_sessions.
errors: json
calls: concurrent

error_codes:
  session_not_found: No session has that id or name.
  session_exited: The session's program has ended, so it takes no input.
  name_in_use: Another session has that name.
  too_many_sessions: The daemon holds as many sessions as it can.
  invalid_path: A folder is missing, or a relative path came from another machine.
  invalid_pattern: A regular expression does not compile.
  invalid_key: A key's name is not known.
  input_refused: The program could not take all of the input, so Enter was not pressed.
  terminal_failed: The system could not start or change a terminal.
  unreachable: The daemon did not answer.
  unauthorized: The daemon refused the token.
  version_mismatch: The daemon runs another version of b7.
  outcome_unknown: The connection broke during a call, which may or may not have taken effect.

types:
  SessionState:
    description: idle at a prompt, running a program, waiting for a person, or exited.
    type: string
    enum: [idle, running, waiting, exited]
  Session:
    description: A terminal and the program in it.
    fields:
      id: {type: string, required: true, description: Its id.}
      name: {type: string, required: true, description: Its name.}
      command: {type: string, required: true, description: "The command it was given, or its shell."}
      cwd: {type: string, required: true, description: The folder it is in now.}
      pid: {type: integer, minimum: 0, required: true, description: The process id of its shell.}
      cols: {type: integer, minimum: 0, required: true, description: Its width.}
      rows: {type: integer, minimum: 0, required: true, description: Its height.}
      state: {type: SessionState, required: true, description: What it is doing.}
      foreground: {type: string, required: true, nullable: true, description: The program that has the keyboard.}
      exit_code: {type: integer, required: true, nullable: true, description: "Its exit code, once it has exited."}
      workspace: {type: string, required: true, nullable: true, description: The workspace it belongs to.}
      created_at: {type: string, required: true, description: "When it was made, in RFC 3339."}
      screen: {type: string, description: Its first screen. Only new_session gives it.}
  SessionCounts:
    description: How many sessions are in each state.
    fields:
      idle: {type: integer, minimum: 0, required: true, description: At a prompt.}
      running: {type: integer, minimum: 0, required: true, description: Running a program.}
      waiting: {type: integer, minimum: 0, required: true, description: Waiting for a person.}
      exited: {type: integer, minimum: 0, required: true, description: "Ended, and still readable."}
  ServerSource:
    description: Where the address of the server came from.
    type: string
    enum: [flag, environment, saved, local]
  Wait:
    description: What send_input waits for.
    type: string
    enum: [settle, done, none]
  InputStatus:
    description: >-
      done: the command or the agent's turn ended. matched: until matched. running: the command
      goes on. waiting: it needs a password, an approval or the rest of an incomplete command.
      exited: the session's program ended.
    type: string
    enum: [done, matched, running, waiting, exited]
  Match:
    description: A line that matched.
    fields:
      session: {type: string, required: true, description: The id of its session.}
      line: {type: integer, minimum: 0, required: true, description: "Its number, for read_screen's from_line."}
      text: {type: string, required: true, description: The line. A long one is cut around the match.}
      before: {type: array, items: {type: string}, required: true, description: The lines before it.}
      after: {type: array, items: {type: string}, required: true, description: The lines after it.}

parameters:
  session: {type: string, required: true, positional: true, description: Session id or name.}

tools:
  status:
    description: Show the daemon's version, uptime and counts of sessions.
    group: Server
    effect: read
    cli: status
    output:
      type: object
      fields:
        version: {type: string, required: true, description: The daemon's version.}
        uptime_seconds: {type: integer, minimum: 0, required: true, description: How long it has run.}
        sessions: {type: SessionCounts, required: true, description: Its sessions by state.}

  server_status:
    description: Show which daemon is in use and whether it answers. Works when it is down.
    group: Server
    effect: read
    cli: server-status
    output:
      type: object
      fields:
        server: {type: string, required: true, description: The daemon's address.}
        source: {type: ServerSource, required: true, description: Where that address came from.}
        reachable: {type: boolean, required: true, description: Whether it answered.}
        problem: {type: string, description: Why it did not.}

  list_sessions:
    description: List the terminal sessions, oldest first.
    group: Sessions
    effect: read
    cli: ls
    input:
      offset: {type: integer, minimum: 0, default: 0, description: Sessions to skip.}
    output:
      type: object
      fields:
        sessions: {type: array, items: {type: Session}, required: true, description: The sessions.}
        next_offset: {type: integer, minimum: 0, description: "Given when the reply is full: the offset of the rest."}

  new_session:
    description: >-
      Start a terminal with the user's shell and return it with its first screen. It stays
      readable after it exits, until killed.
    group: Sessions
    effect: write
    cli: new
    errors: [name_in_use, invalid_path, too_many_sessions, terminal_failed]
    input:
      name: {type: string, positional: true, minLength: 1, maxLength: 64, description: A name to use instead of its id.}
      command: {type: string, minLength: 1, maxLength: 65536, description: Run this and exit instead of giving a prompt.}
      cwd: {type: string, minLength: 1, maxLength: 4096, description: Folder to start in. Default is yours.}
      env: {type: object, additionalProperties: {type: string}, description: Extra environment variables.}
      cols: {type: integer, minimum: 2, maximum: 1000, default: 120, description: Width.}
      rows: {type: integer, minimum: 1, maximum: 500, default: 40, description: Height.}
    output: Session
    examples:
      - {name: build}
      - {name: web, command: python3 -m http.server, env: {PYTHONUNBUFFERED: "1"}}

  kill_sessions:
    description: End sessions and every process they started. One unknown name kills none.
    group: Sessions
    effect: destructive
    cli: kill
    errors: [session_not_found]
    input:
      sessions: {type: array, items: {type: string}, minItems: 1, maxItems: 1000, required: true, positional: true, description: Ids or names.}
    output:
      type: object
      fields:
        killed: {type: array, items: {type: string}, required: true, description: The ids of the sessions that were ended.}
    examples:
      - {sessions: [build]}

  send_input:
    description: >-
      Type into a session, wait, and return the output. At a bash or zsh prompt that is just this
      command's output and exit_code; for a full-screen program it is the screen. status is done,
      matched, running (the command goes on, also after a timeout), waiting (for a password, an
      approval or the rest of a command) or exited. For a slow command use wait=done; for a server
      use until. With no text or keys, waits on the current command. Long output keeps its head
      and tail; read_screen has the rest.
    group: Terminal
    effect: destructive
    cli: send
    uses: [session]
    errors: [session_not_found, session_exited, invalid_key, invalid_pattern, input_refused]
    input:
      text: {type: string, positional: true, maxLength: 1048576, description: "Literal text, which may span lines."}
      keys: {type: array, items: {type: string}, maxItems: 256, description: "Pressed after text: C-c, M-x, Escape, Enter, Tab, Up, PageDown, F1 or a character."}
      enter: {type: boolean, description: "Press Enter at the end. Default: after text, unless keys are given."}
      paste: {type: boolean, description: "Paste text instead of typing it. Default: if it is long or has a newline or tab."}
      wait: {type: Wait, default: settle, description: "settle: until the command ends or output pauses (REPLs, TUIs). done: until it ends, or a coding agent ends its turn. none: do not wait."}
      until: {type: string, minLength: 1, maxLength: 4096, description: "Regex that replaces wait: return when the output (never the echo) matches or the command ends."}
      quiet: {type: duration, description: "The pause that settles. Default 300ms, or 3s of a spinner."}
      timeout: {type: duration, default: 30s, description: "Longest wait, at most 50s over MCP."}
    output:
      type: object
      fields:
        session: {type: string, required: true, description: The session's id.}
        status: {type: InputStatus, required: true, description: Why the call returned.}
        exit_code: {type: integer, required: true, nullable: true, description: "The exit code of the command, or of the session once it has exited."}
        output: {type: string, required: true, description: "Rendered text without prompt or echo, with wrapped lines joined."}
        first_line: {type: integer, minimum: 0, required: true, nullable: true, description: The number of the output's first line. Null for no output or a full screen.}
        last_line: {type: integer, minimum: 0, required: true, nullable: true, description: The number of its last line.}
        omitted_lines: {type: integer, minimum: 0, required: true, description: How many lines between them were left out.}
        foreground: {type: string, required: true, nullable: true, description: The program that has the keyboard.}
    examples:
      - {session: build, text: git status --short}
      - {session: build, text: cargo test, wait: done, timeout: 45s}
      - {session: build, text: npm run dev, until: 'listening on \d+'}
      - {session: build, keys: [C-c]}

  resize:
    description: Change the size of a session's terminal.
    group: Terminal
    effect: write
    cli: resize
    uses: [session]
    errors: [session_not_found, session_exited, terminal_failed]
    input:
      cols: {type: integer, minimum: 2, maximum: 1000, required: true, description: Width.}
      rows: {type: integer, minimum: 1, maximum: 500, required: true, description: Height.}
    output: Session
    examples:
      - {session: build, cols: 200, rows: 50}

  read_screen:
    description: Read a session's screen, or lines of its scrollback, as plain text.
    group: Terminal
    effect: read
    cli: read
    uses: [session]
    errors: [session_not_found]
    input:
      lines: {type: integer, minimum: 1, description: "Read this many lines of scrollback: the last, or from from_line."}
      from_line: {type: integer, minimum: 1, description: "First line to read, as send_input and search_screen number them."}
      offset: {type: integer, minimum: 0, description: "Characters of from_line to skip, for a line too long for one reply."}
      styles: {type: boolean, default: false, description: Mark the cursor and dim and highlighted spans of the screen.}
    output: text
    examples:
      - {session: build}
      - {session: build, from_line: 25000, lines: 20}

  search_screen:
    description: >-
      Find lines in the screen and scrollback. If truncated, go on with from_line past the last
      match.
    group: Terminal
    effect: read
    cli: search
    errors: [session_not_found, invalid_pattern]
    input:
      session: {type: string, positional: true, description: Session id or name. Default is all.}
      pattern: {type: string, required: true, positional: true, minLength: 1, maxLength: 4096, description: Text to find within a line.}
      regex: {type: boolean, default: false, description: Take pattern as a regex.}
      ignore_case: {type: boolean, default: false, description: Match either letter case.}
      from_line: {type: integer, minimum: 1, description: Skip earlier lines.}
      context: {type: integer, minimum: 0, maximum: 20, default: 0, description: Lines to show around each match.}
      limit: {type: integer, minimum: 1, maximum: 1000, default: 50, description: Most matches to return.}
      timeout: {type: duration, default: 0s, description: Wait this long for a match.}
    output:
      type: object
      fields:
        matches: {type: array, items: {type: Match}, required: true, description: "The matches, oldest first."}
        truncated: {type: boolean, required: true, description: Whether more lines match.}
    examples:
      - {session: build, pattern: error, context: 2}
      - {pattern: 'port \d+', regex: true, timeout: 10s}
