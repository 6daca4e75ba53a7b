# yaml-language-server: $schema=specsmith.schema.json
format: 1
name: buster7
command: b7
version: 0.2.0
description: Terminals that agents drive and people can watch.
instructions: >-
  Make a terminal with new_session, then run commands in it with send_input: one call returns a
  command's output and exit code, and the shell keeps its state. Wait with send_input's wait or
  until instead of polling. read_screen and search_screen reach the scrollback. Sessions outlive
  this connection, so end yours with kill_sessions. For parallel work, add_project a repository
  and give each task a new_worktree; its sessions get a free port in $B7_PORT. Ask the person who is watching through chat.
errors: json
calls: concurrent

error_codes:
  session_not_found: No session has that id or name.
  session_exited: The session's program has ended, so it takes no input.
  name_in_use: Another session or project has that name.
  too_many_sessions: The daemon holds as many sessions as it can.
  too_many_waits: As many calls are waiting as the daemon allows, so nothing was done.
  invalid_path: A file or folder is missing or unusable, or a relative path came from another machine.
  invalid_pattern: A regular expression or a glob does not compile.
  invalid_key: A key's name is not known.
  input_refused: The program could not take all of the input, so Enter was not pressed.
  person_typing: A person had the session until the timeout, so nothing was sent.
  session_busy: The shell did not come to its prompt before the timeout, so nothing was sent.
  restarted: The daemon restarted during the call. The message says whether the input was sent.
  terminal_failed: The system could not start or change a terminal.
  project_not_found: No project has that id, name or path.
  workspace_not_found: No workspace has that id, path or branch, or several have that branch.
  not_a_repository: The project's folder is not the top of a git repository.
  invalid_branch: The branch is misnamed or checked out elsewhere, or the base cannot be used.
  main_checkout: A project's main checkout is never removed.
  worktree_dirty: The worktree holds uncommitted changes, or commits on no branch.
  worktree_in_use: The worktree holds live sessions or another workspace.
  branch_not_merged: The branch has commits that its base lacks, so it was not deleted.
  git_failed: git is missing, failed or passed its deadline.
  outside_workspace: The path, or a symlink in it, leads out of the workspace.
  binary_file: The file is not text.
  wrong_encoding: The file is not in UTF-8, or in the encoding that was given.
  file_too_large: The file is too large to count its lines.
  storage_failed: The database is newer, damaged or locked, or its disk is full.
  unreachable: The daemon did not answer.
  unauthorized: The daemon refused the token.
  version_mismatch: The daemon is of a release that cannot take this call.
  outcome_unknown: The connection broke during a call, which may or may not have taken effect.

types:
  SessionState:
    description: idle at a prompt, running a program, waiting for input, or exited.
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
      last_exit_code: {type: integer, required: true, nullable: true, description: That of its last command. Null while one runs.}
      title: {type: string, required: true, nullable: true, description: The title that its program has set.}
      ports: {type: array, items: {type: integer, minimum: 0}, required: true, description: The TCP ports that its programs listen on.}
      made_by: {type: string, required: true, description: "The name of the session that its maker ran in, or else agent or person."}
      workspace: {type: string, required: true, nullable: true, description: The id of the workspace it started in.}
      created_at: {type: string, required: true, description: "When it was made, in RFC 3339."}
      screen: {type: string, description: Its first screen. Only new_session gives it.}
  SessionCounts:
    description: How many sessions are in each state.
    fields:
      idle: {type: integer, minimum: 0, required: true, description: At a prompt.}
      running: {type: integer, minimum: 0, required: true, description: Running a program.}
      waiting: {type: integer, minimum: 0, required: true, description: Waiting for input.}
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
      goes on. waiting: it has stopped for input, or the shell needs the rest of a command.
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
  MessageVia:
    description: The face that a message came through.
    type: string
    enum: [board, cli, mcp]
  Message:
    description: One message of the chat.
    fields:
      id: {type: integer, minimum: 0, required: true, description: "Its number, which rises with each message."}
      from: {type: string, required: true, description: The name its sender gave.}
      via: {type: MessageVia, required: true, description: How it was sent.}
      text: {type: string, required: true, description: What it says.}
      at: {type: string, required: true, description: "When it was posted, in RFC 3339."}
      to: {type: string, description: "Whom it is for, if not everyone."}
      reply_to: {type: integer, minimum: 0, description: The id of the message that it answers.}
  Project:
    description: A folder that the user works in.
    fields:
      id: {type: string, required: true, description: Its id.}
      name: {type: string, required: true, description: Its name.}
      path: {type: string, required: true, description: "Its folder, with symlinks resolved."}
      pinned: {type: boolean, required: true, description: Whether it stays at the top.}
      setup: {type: string, description: The command that runs in each new worktree.}
  ProjectList:
    description: The projects, pinned first, then in order.
    fields:
      projects: {type: array, items: {type: Project}, required: true, description: The projects.}
      next_offset: {type: integer, minimum: 0, description: "Given when the reply is full: list_projects' offset for the rest."}
  Workspace:
    description: A project's main checkout, or one of its git worktrees.
    fields:
      id: {type: string, required: true, description: Its id.}
      project: {type: string, required: true, description: The id of its project.}
      path: {type: string, required: true, description: Its folder.}
      branch: {type: string, required: true, nullable: true, description: "Its branch. Null when detached, or without git."}
      main: {type: boolean, required: true, description: Whether it is the main checkout.}
      git: {type: boolean, required: true, description: Whether its project is a git repository.}
      dirty: {type: boolean, required: true, nullable: true, description: Whether it has uncommitted changes. Null if git could not tell.}
      base: {type: string, required: true, nullable: true, description: "The branch that it started from, or else the main checkout's. Null for a main checkout."}
      ahead: {type: integer, minimum: 0, required: true, nullable: true, description: How many of its commits the base lacks.}
      behind: {type: integer, minimum: 0, required: true, nullable: true, description: How many of the base's commits it lacks.}
      changed: {type: integer, minimum: 0, required: true, nullable: true, description: "How many files it has changed since it left the base, committed or not."}
      merged: {type: boolean, required: true, nullable: true, description: "Whether it has made commits and the base has them all, by a squash or a rebase too."}
      problem: {type: string, description: What went wrong with it.}
      setup_session: {type: string, description: The session that runs the project's setup. Only new_worktree gives it.}
  FileChange:
    description: What happened to a file.
    type: string
    enum: [added, modified, deleted]
  FileEntry:
    description: A file or a symlink.
    fields:
      path: {type: string, required: true, description: Its path in the workspace.}
      size: {type: integer, minimum: 0, required: true, description: Its size in bytes.}
      change: {type: FileChange, description: Given for a list of changed files.}
      added: {type: integer, minimum: 0, description: "How many lines it gained, if it is changed text."}
      removed: {type: integer, minimum: 0, description: How many it lost.}
  Dir:
    description: A folder.
    fields:
      name: {type: string, required: true, description: Its name.}
      git: {type: boolean, required: true, description: Whether it is a git checkout.}

parameters:
  project: {type: string, required: true, positional: true, description: "Project id, name or path."}
  workspace: {type: string, required: true, positional: true, description: "Workspace id, path or branch, or a project for its main checkout."}
  session: {type: string, required: true, positional: true, description: Session id or name.}

tools:
  status:
    description: Show the daemon's version, uptime and counts of sessions, projects and messages.
    group: Server
    effect: read
    cli: status
    output:
      type: object
      fields:
        version: {type: string, required: true, description: The daemon's version.}
        uptime_seconds: {type: integer, minimum: 0, required: true, description: How long it has run.}
        sessions: {type: SessionCounts, required: true, description: Its sessions by state.}
        projects: {type: integer, minimum: 0, required: true, nullable: true, description: How many projects it has.}
        messages: {type: integer, minimum: 0, required: true, nullable: true, description: How many messages the chat holds.}
        problem: {type: string, description: Why those two counts are null.}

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
    description: List the terminal sessions, oldest first, with their state, last exit code and ports.
    group: Sessions
    effect: read
    cli: ls
    errors: [project_not_found, session_not_found, too_many_waits]
    input:
      project: {type: string, description: Only those in this project's workspaces.}
      offset: {type: integer, minimum: 0, default: 0, description: Sessions to skip.}
      wait_for: {type: array, items: {type: string}, minItems: 1, maxItems: 500, description: First wait until one of these sessions is not running.}
      timeout: {type: duration, default: 30s, description: "Longest such wait, at most 50s over MCP."}
    output:
      type: object
      fields:
        sessions: {type: array, items: {type: Session}, required: true, description: The sessions.}
        stopped: {type: array, items: {type: string}, description: The ids of those in wait_for that are not running. Empty after a timeout.}
        next_offset: {type: integer, minimum: 0, description: "Given when the reply is full: the offset of the rest."}

  new_session:
    description: >-
      Start a terminal with the user's shell and return it with its first screen. It stays
      readable after it exits, until killed.
    group: Sessions
    effect: destructive
    cli: new
    errors: [name_in_use, invalid_path, workspace_not_found, too_many_sessions, terminal_failed]
    input:
      name: {type: string, positional: true, minLength: 1, maxLength: 64, description: A name to use instead of its id.}
      command: {type: string, minLength: 1, maxLength: 65536, description: Run this and exit instead of giving a prompt.}
      cwd: {type: string, minLength: 1, maxLength: 4096, description: Folder to start in. Default is yours.}
      workspace: {type: string, description: Workspace or project to start in. cwd is then relative to it.}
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
      Run a command or type into a program, wait, and return the output. At a bash, zsh or fish
      prompt that is just this command's output and exit_code; for a full-screen program it is the
      screen. Text goes to a program that is reading (see typed_into), or else waits for the
      prompt. status is done, matched, running (the command goes on, also after a timeout), waiting
      (for input or the rest of a command) or exited. For a slow command use wait=done; for a server
      use until. With no text or keys, waits on the current command and gives its new output. Long
      output keeps its head and tail; read_screen has the rest.
    group: Terminal
    effect: destructive
    cli: send
    uses: [session]
    errors: [session_not_found, session_exited, invalid_key, invalid_pattern, input_refused, person_typing, session_busy, terminal_failed, restarted]
    input:
      text: {type: string, positional: true, maxLength: 1048576, description: "Literal text, which may span lines."}
      keys: {type: array, items: {type: string}, maxItems: 256, description: "Pressed after text: C-c, M-x, Escape, Enter, Tab, Up, PageDown, F1 or a character."}
      enter: {type: boolean, description: "Press Enter at the end. Default: after text, unless keys are given."}
      paste: {type: boolean, description: "Paste text instead of typing it. Default: if it is long or has a newline or tab."}
      wait: {type: Wait, default: settle, description: "settle: until the command ends or output pauses (REPLs, TUIs). done: until it ends, or a coding agent ends its turn. none: do not wait."}
      until: {type: string, minLength: 1, maxLength: 4096, description: "Regex that replaces wait: return when the output (never the echo) matches or the command ends."}
      quiet: {type: duration, description: "The pause that settles. Default 300ms, or 3s of a spinner."}
      timeout: {type: duration, default: 30s, description: "Longest wait, at most 50s over MCP."}
      from_line: {type: integer, minimum: 1, description: "Give the command's output from this line, even if earlier replies showed it."}
      max_bytes: {type: integer, minimum: 500, description: "Most output to return. Default and most: 31000."}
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
        typed_into: {type: string, description: "The program that got the input, if it did not run as a command."}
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
    errors: [session_not_found, invalid_pattern, too_many_waits]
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

  chat:
    description: >-
      Post to, read or wait on the chat shared with people and other agents. To ask a question, give
      text, to and timeout; if no answer came, call again with reply_to=its id and timeout. With no
      arguments, returns the newest messages.
    group: Chat
    effect: write
    cli: chat
    errors: [storage_failed, too_many_waits]
    input:
      text: {type: string, positional: true, minLength: 1, maxLength: 16000, description: Message to post.}
      from: {type: string, minLength: 1, maxLength: 64, description: Your name.}
      to: {type: string, minLength: 1, maxLength: 200, description: "person, an agent's name or a workspace's branch. Ends no one else's wait."}
      reply_to: {type: integer, minimum: 1, description: "The message that text answers. Without text, wait for its answer."}
      after: {type: integer, minimum: 0, description: Return messages past this id. 0 is the start.}
      limit: {type: integer, minimum: 1, maximum: 1000, default: 50, description: Most messages to return.}
      timeout: {type: duration, default: 0s, description: "Wait this long for a message past after, or past this post. At most 50s over MCP."}
    output:
      type: object
      fields:
        messages: {type: array, items: {type: Message}, required: true, description: "The messages, oldest first."}
        last_id: {type: integer, minimum: 0, required: true, description: The id to give as after next time.}
        truncated: {type: boolean, required: true, description: "Whether messages were left out: later ones with after or text, otherwise earlier ones."}
        waiting: {type: array, items: {type: integer, minimum: 0}, description: "The messages whose senders are waiting for an answer now, if any."}
    examples:
      - {text: "Shall I drop the old table?", from: migrator, timeout: 45s}
      - {after: 12}

  list_projects:
    description: List the projects, pinned first, then in order.
    group: Projects
    effect: read
    cli: project ls
    errors: [storage_failed]
    input:
      offset: {type: integer, minimum: 0, default: 0, description: Projects to skip.}
    output: ProjectList

  add_project:
    description: Add a folder, usually a git repository, as a project. Adding it again returns the same one.
    group: Projects
    effect: write
    cli: project add
    errors: [invalid_path, name_in_use, storage_failed]
    input:
      path: {type: string, required: true, positional: true, minLength: 1, maxLength: 4096, description: An existing folder.}
      name: {type: string, minLength: 1, maxLength: 64, description: Default is the folder's name.}
    output: Project
    examples:
      - {path: ~/code/shop}

  remove_project:
    description: Forget a project. Deletes no file, worktree or session.
    group: Projects
    effect: write
    cli: project rm
    uses: [project]
    errors: [project_not_found, storage_failed]
    output:
      type: object
      fields:
        removed: {type: string, required: true, description: The id it had.}
        path: {type: string, required: true, description: "Its folder, which is untouched."}
    examples:
      - {project: shop}

  pin_project:
    description: Keep a project at the top of the list, or unpin it.
    group: Projects
    effect: write
    cli: project pin
    uses: [project]
    errors: [project_not_found, storage_failed]
    input:
      pinned: {type: boolean, default: true, description: False unpins.}
    output: Project
    examples:
      - {project: shop}

  order_projects:
    description: Put these projects first, in this order, and return the list. Pinned ones stay on top.
    group: Projects
    effect: write
    cli: project order
    errors: [project_not_found, storage_failed]
    input:
      projects: {type: array, items: {type: string}, minItems: 1, maxItems: 1000, required: true, positional: true, description: "Ids, names or paths."}
    output: ProjectList
    examples:
      - {projects: [shop, blog]}

  list_workspaces:
    description: List each project's main checkout and git worktrees, with branch, changes and whether merged.
    group: Workspaces
    effect: read
    cli: worktree ls
    errors: [project_not_found]
    input:
      project: {type: string, positional: true, description: "Project id, name or path. Default is all."}
      offset: {type: integer, minimum: 0, default: 0, description: Workspaces to skip.}
    output:
      type: object
      fields:
        workspaces: {type: array, items: {type: Workspace}, required: true, description: The workspaces.}
        next_offset: {type: integer, minimum: 0, description: "Given when the reply is full: the offset of the rest."}

  new_worktree:
    description: >-
      Check out a new or existing branch in a git worktree of its own, outside the main checkout.
      It gets the ignored files that .worktreeinclude names. Give its branch to new_session as
      workspace.
    group: Workspaces
    effect: destructive
    cli: worktree add
    uses: [project]
    errors: [project_not_found, not_a_repository, invalid_branch, invalid_path, git_failed]
    input:
      branch: {type: string, required: true, positional: true, minLength: 1, maxLength: 200, description: Made if it does not exist.}
      base: {type: string, minLength: 1, maxLength: 200, description: Where a new branch starts. Default is HEAD.}
      setup: {type: string, maxLength: 4000, description: "Command to run in this and every later worktree, in setup_session. Empty forgets it."}
    output: Workspace
    examples:
      - {project: shop, branch: fix/login, base: main}

  remove_worktree:
    description: >-
      Delete a worktree's folder and keep its branch. Ignored files move to kept_in for 14 days.
      Refuses if it has uncommitted work or live sessions. Never removes a main checkout.
    group: Workspaces
    effect: destructive
    cli: worktree rm
    errors: [workspace_not_found, main_checkout, worktree_dirty, worktree_in_use, branch_not_merged, git_failed]
    input:
      workspace: {type: string, required: true, positional: true, description: "Workspace id, path or branch."}
      force: {type: boolean, default: false, description: "Remove it anyway, discarding uncommitted work."}
      kill_sessions: {type: boolean, default: false, description: End its live sessions first.}
      delete_branch: {type: boolean, default: false, description: Delete its branch too. Refuses unless that is merged.}
    output:
      type: object
      fields:
        removed: {type: string, required: true, description: The id it had.}
        branch: {type: string, required: true, nullable: true, description: The branch that was kept.}
        deleted_branch_at: {type: string, description: "The commit of the branch, if that was deleted."}
        ignored_files: {type: string, description: "The ignored files and folders that it had, if any."}
        kept_in: {type: string, description: The folder that they were moved to.}
        kept_until: {type: string, description: "The last day, in UTC, before they are deleted."}

  list_files:
    description: List a workspace's files at every depth, by name, honouring .gitignore.
    group: Files
    effect: read
    cli: files
    uses: [workspace]
    errors: [workspace_not_found, invalid_path, outside_workspace, invalid_pattern, not_a_repository, git_failed]
    input:
      path: {type: string, positional: true, maxLength: 4096, description: Only under this folder of the workspace.}
      glob: {type: string, minLength: 1, maxLength: 1024, description: "Only matches, such as *.rs or src/**/*.ts."}
      contains: {type: string, minLength: 1, maxLength: 1024, description: "Only paths with this text, in either letter case."}
      changed: {type: boolean, default: false, description: "Only those changed since its base, committed or not."}
      offset: {type: integer, minimum: 0, default: 0, description: Files to skip.}
      limit: {type: integer, minimum: 1, default: 200, description: Most files to return.}
    output:
      type: object
      fields:
        files: {type: array, items: {type: FileEntry}, required: true, description: The files.}
        truncated: {type: boolean, required: true, description: Whether there are more.}
        next_offset: {type: integer, minimum: 0, description: "If truncated, the offset of the rest."}
        unreadable: {type: integer, minimum: 0, description: "How many folders could not be opened, if any."}
    examples:
      - {workspace: shop, glob: "*.rs"}

  read_file:
    description: >-
      Read a text file in a workspace. If truncated, go on with from_line=next_line, and
      offset=next_offset if given.
    group: Files
    effect: read
    cli: cat
    uses: [workspace]
    errors: [workspace_not_found, invalid_path, outside_workspace, binary_file, wrong_encoding, file_too_large, not_a_repository, git_failed]
    input:
      path: {type: string, required: true, positional: true, minLength: 1, maxLength: 4096, description: Path within the workspace.}
      from_line: {type: integer, minimum: 1, default: 1, description: First line to read.}
      lines: {type: integer, minimum: 1, description: Most lines to read.}
      offset: {type: integer, minimum: 0, default: 0, description: Bytes of from_line to skip.}
      encoding: {type: string, minLength: 1, maxLength: 40, description: "If not UTF-8, such as windows-1252 or shift_jis."}
      diff: {type: boolean, default: false, description: Read its unified diff against the base instead.}
    output:
      type: object
      fields:
        path: {type: string, required: true, description: "Its path in the workspace, with symlinks resolved."}
        text: {type: string, required: true, description: "The lines, with their line ends as they are."}
        total_lines: {type: integer, minimum: 0, required: true, description: How many lines the file has.}
        truncated: {type: boolean, required: true, description: Whether the file goes on past text.}
        next_line: {type: integer, minimum: 0, description: "If truncated, the from_line of the rest."}
        next_offset: {type: integer, minimum: 0, description: "If the cut fell within a line, the offset of the rest."}
    examples:
      - {workspace: shop, path: src/main.rs, from_line: 40, lines: 20}

  list_dirs:
    description: List the folders in a folder of the daemon's machine, to choose a project.
    group: Files
    effect: read
    cli: dirs
    errors: [invalid_path]
    input:
      path: {type: string, positional: true, minLength: 1, maxLength: 4096, description: Default is the home folder.}
      offset: {type: integer, minimum: 0, default: 0, description: Folders to skip.}
    output:
      type: object
      fields:
        path: {type: string, required: true, description: "The folder, with symlinks resolved."}
        parent: {type: string, required: true, nullable: true, description: The folder above it.}
        dirs: {type: array, items: {type: Dir}, required: true, description: "Its folders by name, hidden ones last."}
        next_offset: {type: integer, minimum: 0, description: "Given when the reply is full: the offset of the rest."}
    examples:
      - {path: ~/code}
