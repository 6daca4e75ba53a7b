# yaml-language-server: $schema=specsmith.schema.json
format: 1
name: terebyte-member
command: terebyte member
version: 0.2.0
description: Keep files in encrypted rooms, and give agents doors into them.
errors: json
calls: concurrent

error_codes:
  no_member: This home has no member yet. Create a room, or recover.
  locked: The member's keys are sealed with a passphrase.
  wrong_passphrase: The passphrase does not open the keys.
  room_not_found: No room has that name or id, or several have that name.
  name_in_use: Another room has that name.
  agent_not_found: No agent in the room has that name, fingerprint or door, or several have that name.
  not_found: The room has no such file, version, change, review or rule.
  overlap: Later changes overlap the one to undo.
  superseded: A later change has overtaken the move or rename to undo, or the erasure that was confirmed.
  unconfirmed: Erasing needs `--yes`, or a yes typed on a terminal.
  history_lost: The relay no longer holds all that this computer has seen of the room.
  relay_unreachable: The room's relay does not answer.
  pairing_failed: The code is malformed, wrong or expired.

types:
  Room:
    description: One of the member's rooms.
    fields:
      name: {type: string, required: true, description: Its name.}
      id: {type: string, required: true, description: The start of its id. It works wherever the name does.}
      files: {type: integer, minimum: 0, description: How many files it holds.}
      size: {type: integer, minimum: 0, description: "The bytes that it takes on its relay, with every version."}
      quota: {type: integer, minimum: 0, description: "The most bytes that its relay lets it take, if there is a limit."}
      doors: {type: integer, minimum: 0, description: How many of its doors are open.}
      reviews: {type: integer, minimum: 0, description: How many reviews wait.}
      position: {type: integer, minimum: 0, description: The length of its log. It grows with every change.}
      relay: {type: string, required: true, description: "`local`, or the addresses of its relay."}
      problem: {type: string, description: Why it cannot be brought up to date.}
      can_salvage: {type: boolean, description: "True if its relay has lost some of its history, so that `salvage` is the way on."}
      backed_up: {type: string, description: When this computer last made a backup that holds its files.}
      needs_backup: {type: boolean, description: "True if only this computer has its files, and no backup holds them as they are or were within a week."}
  Allowed:
    description: What a door lets an agent do. Change implies read.
    enum: [read, add, change]
  DoorState:
    description: An expired door can be extended. A closed one was revoked or replaced.
    enum: [open, expired, closed]
  Door:
    description: An agent's way into a room.
    fields:
      door: {type: integer, minimum: 0, required: true, description: Its number.}
      name: {type: string, required: true, description: The agent's name.}
      fingerprint: {type: string, required: true, description: "Of the agent's key, as `terebyte pair` showed it."}
      allow: {type: array, items: Allowed, required: true, description: What the agent may do.}
      review: {type: boolean, required: true, description: Whether its saves wait for the member.}
      until: {type: string, description: When it expires. Left out for never.}
      state: {type: DoorState, required: true, description: How it stands.}
  DoorChange:
    description: A door, just after a change to it.
    fields:
      message: {type: string, required: true, description: What happened.}
      door: {type: Door, required: true, description: The door as it is now.}
  Done:
    description: A change to a room.
    fields:
      message: {type: string, required: true, description: What happened.}
      change: {type: integer, minimum: 0, required: true, description: Its number in the room's activity.}
  Erased:
    description: What an erasure did, or in a dry run what it would do.
    fields:
      message: {type: string, required: true, description: "What happened, and what erasing cannot take back."}
      files: {type: integer, minimum: 0, required: true, description: How many files it concerns.}
      versions: {type: integer, minimum: 0, required: true, description: "How many versions and waiting saves it erases. `destroy` does not count them."}
      freed: {type: integer, minimum: 0, description: The bytes that the relay gave back.}
      position: {type: integer, minimum: 0, required: true, description: "The length of the room's log beforehand, for `as_of`."}
  Post:
    description: Something on the board.
    fields:
      id: {type: integer, minimum: 0, description: "The number of a rule, request or note."}
      by: {type: string, required: true, description: Whose it is.}
      path: {type: string, description: The file that it is about.}
      lines: {type: string, description: "A reservation's lines, such as 3-10."}
      urgency: {type: integer, minimum: 0, description: "A request's urgency, from 1 to 5."}
      time: {type: string, description: When it was posted.}
      until: {type: string, description: When a claim or reservation lapses.}
      text: {type: string, required: true, description: What it says.}
  Review:
    description: One agent's waiting saves to one file.
    fields:
      id: {type: integer, minimum: 0, required: true, description: Its number.}
      path: {type: string, required: true, description: The file.}
      by: {type: string, required: true, description: Its author.}
      door: {type: integer, minimum: 0, required: true, description: Its author's door.}
      door_state: {type: DoorState, description: How that door stands now.}
      time: {type: string, required: true, description: When it was last saved.}
      size: {type: integer, minimum: 0, required: true, description: The bytes of the proposed file.}
      revision: {type: integer, minimum: 0, required: true, description: It grows when the author saves again.}
  Diff:
    description: One page of a comparison of two texts.
    fields:
      diff: {type: string, required: true, description: "Lines of a unified diff. Each starts with @, +, -, \\ or a space."}
      total_lines: {type: integer, minimum: 0, required: true, description: How many lines the whole diff has.}
      next: {type: integer, minimum: 0, description: The `offset` of the next page.}
      not_compared: {type: string, description: "Why there is no diff, as for a picture."}
      note: {type: string, description: "What the diff leaves out, as of a document."}

parameters:
  room: {type: string, required: true, positional: true, minLength: 1, description: The room's name or id.}
  limit: {type: integer, minimum: 1, maximum: 1000, default: 100, description: The most to give.}
  offset: {type: integer, minimum: 0, maximum: 1000000000, default: 0, description: Where to start. Give the `next` of the page before.}
  lines: {type: integer, minimum: 1, maximum: 5000, default: 1000, description: The most lines of the diff to give.}
  "yes": {type: boolean, default: false, description: Do not ask first.}
  dry_run: {type: boolean, default: false, description: "Say what would be erased, and erase nothing."}
  as_of: {type: integer, minimum: 0, description: "The `position` of a dry run. Nothing is erased if it has changed since."}
  encoding: {type: string, minLength: 1, maxLength: 40, description: "For text that is not UTF-8, such as windows-1252 or shift_jis."}

tools:
  create:
    description: Make a room. The first use makes your keys and shows the recovery words.
    group: Rooms
    effect: write
    mcp: false
    input:
      room: {type: string, required: true, positional: true, minLength: 1, description: Its name.}
    output:
      fields:
        message: {type: string, required: true, description: What happened.}
        room: {type: Room, required: true, description: The new room.}
        recovery_words: {type: string, description: Given with the first room only.}
    examples:
      - {room: Claude}

  rooms:
    description: List your rooms.
    group: Rooms
    effect: read
    mcp: false
    output:
      fields:
        rooms: {type: array, items: Room, required: true, description: In order of name.}

  rename:
    description: Give a room a new name. Its doors stay open, and its agents are told.
    group: Rooms
    effect: write
    mcp: false
    uses: [room]
    input:
      name: {type: string, required: true, positional: true, minLength: 1, description: Its new name.}
    output: Done

  salvage:
    description: >-
      Copy what can still be had of a room into a new one. Use it when a relay is behind this
      computer, as after a restore. It takes each file's newest version and the pinned rules.
      Doors, notes, waiting reviews, deleted files and earlier versions stay behind.
    group: Rooms
    effect: write
    mcp: false
    uses: [room]
    input:
      new_room: {type: string, required: true, positional: true, minLength: 1, description: The new room's name.}
    output:
      fields:
        message: {type: string, required: true, description: What happened.}
        copied: {type: integer, minimum: 0, required: true, description: How many files were copied.}
        older: {type: array, items: string, required: true, description: Files of which only an earlier version was left.}
        lost: {type: array, items: string, required: true, description: Files of which the relay has nothing.}
        forked: {type: array, items: string, required: true, description: Files that were changed both before and after the restore. The later text is the newest version.}

  files:
    description: List the files and folders in one folder of a room.
    group: Files
    effect: read
    mcp: false
    uses: [room, offset, limit]
    input:
      folder: {type: string, positional: true, description: "The folder. Default: the top."}
      deleted: {type: boolean, default: false, description: "List the deleted files instead, at any depth."}
      matching: {type: string, maxLength: 1024, description: "List only the files whose path holds this text, at any depth. Case and accents do not matter."}
      browse: {type: boolean, default: false, description: "List as a file manager does: f2 before f10, and the deleted files of one folder as one entry."}
    output:
      fields:
        offline: {type: string, description: "Given if the relay is out of reach, so that this is the room as last seen. It says why."}
        next: {type: integer, minimum: 0, description: The `offset` of the next page.}
        entries:
          type: array
          required: true
          description: Folders and then files, each in order of name.
          items:
            fields:
              path: {type: string, required: true, description: From the top of the room.}
              kind: {enum: [file, folder], required: true, description: What it is.}
              size: {type: integer, minimum: 0, description: A file's bytes.}
              version: {type: integer, minimum: 0, description: A file's newest version.}
              files: {type: integer, minimum: 0, description: "How many files a folder holds, at any depth."}
              by: {type: string, description: Who made that version.}
              time: {type: string, description: When.}

  search:
    description: Search the paths and the text of a room's files, documents included, ignoring case.
    group: Files
    effect: read
    mcp: false
    uses: [room, limit, encoding]
    input:
      pattern: {type: string, required: true, positional: true, minLength: 1, maxLength: 1000, description: What to look for within a line.}
      path: {type: string, positional: true, description: "A folder or file to search. Default: the whole room."}
      regex: {type: boolean, default: false, description: "Take the pattern as a regular expression. Begin it with (?-i) to match case."}
    output:
      fields:
        has_more: {type: boolean, required: true, description: "Whether it stopped at `limit`, with more to find."}
        skipped_files: {type: integer, minimum: 0, required: true, description: "How many files were not searched, or not all through."}
        matches:
          type: array
          required: true
          description: In order of path and line.
          items:
            fields:
              path: {type: string, required: true, description: The file.}
              line: {type: integer, minimum: 0, description: The line's number. Left out if it is the path that matches.}
              section: {type: string, description: "A document's page, sheet or slide."}
              text: {type: string, description: "The line, cut around the match if it is long."}
        skipped:
          type: array
          required: true
          description: "The first 1,000 skipped files, with pictures last."
          items:
            fields:
              path: {type: string, required: true, description: The file.}
              why: {type: string, required: true, description: The reason.}

  history:
    description: List a file's versions, newest first.
    group: Files
    effect: read
    mcp: false
    uses: [room, offset, limit]
    input:
      path: {type: string, required: true, positional: true, description: The file.}
    output:
      fields:
        offline: {type: string, description: "Given if the relay is out of reach, so that this is the room as last seen. It says why."}
        next: {type: integer, minimum: 0, description: The `offset` of the next page.}
        versions:
          type: array
          required: true
          description: Newest first.
          items:
            fields:
              version: {type: integer, minimum: 0, required: true, description: "Its number, for `get` and `restore`."}
              change: {type: integer, minimum: 0, required: true, description: "The change that made it, for `undo`."}
              by: {type: string, required: true, description: Who made it.}
              time: {type: string, required: true, description: When.}
              size: {type: integer, minimum: 0, description: Its bytes. Left out if it deleted the file.}
              deleted: {type: boolean, required: true, description: Whether it deleted the file.}
              moved_from: {type: string, description: "The file's earlier path, if a move made this version."}

  compare:
    description: Show what one version of a file changed. A document is compared by its text.
    group: Files
    effect: read
    mcp: false
    uses: [room, offset, lines, encoding]
    input:
      path: {type: string, required: true, positional: true, description: The file.}
      version: {type: integer, minimum: 1, positional: true, description: "The version. Default: the newest."}
    output: Diff

  delete:
    description: Hide a file, or all the files in a folder. Their versions are kept, and `restore` brings them back.
    group: Files
    effect: destructive
    mcp: false
    uses: [room]
    input:
      path: {type: string, required: true, positional: true, description: The file or folder.}
    output: Done

  move:
    description: Move or rename a file or a folder. It keeps its history, stores nothing again and replaces nothing.
    group: Files
    effect: write
    mcp: false
    uses: [room]
    input:
      from: {type: string, required: true, positional: true, description: The file or folder.}
      to: {type: string, required: true, positional: true, description: "Its new path. If that is a folder or ends in /, it goes inside."}
    output:
      fields:
        message: {type: string, required: true, description: What happened.}
        path: {type: string, required: true, description: Where it is now.}
        changes: {type: array, items: {type: integer, minimum: 0}, required: true, description: "The changes, for `undo`. Each moves up to 1,000 files."}
    examples:
      - {room: Claude, from: Drafts, to: Final}

  restore:
    description: Bring back a deleted file or folder, or an earlier version of a file.
    group: Files
    effect: write
    mcp: false
    uses: [room]
    input:
      path: {type: string, required: true, positional: true, description: The file or folder.}
      version: {type: integer, minimum: 1, description: "The version, from `history`. Default: the last before it was deleted."}
    output: Done

  purge:
    description: >-
      Erase every version of a file, or of all the files in a folder, for good. The relay deletes
      the bytes, and each reader clears its cache when it next syncs. It cannot take back what has
      been read or copied.
    group: Erasing
    effect: destructive
    mcp: false
    uses: [room, "yes", dry_run, as_of]
    input:
      path: {type: string, required: true, positional: true, description: "The file or folder, which may have been deleted."}
    output: Erased

  prune:
    description: Erase old versions for good, and free their space on the relay. Each file keeps its newest.
    group: Erasing
    effect: destructive
    mcp: false
    uses: [room, "yes", dry_run, as_of]
    input:
      path: {type: string, positional: true, description: "A file or folder. Default: the whole room."}
      keep: {type: integer, minimum: 1, maximum: 1000000, default: 1, description: How many of each file's newest versions to keep.}
      older_than: {type: duration, description: "Erase only versions saved at least this long ago, such as 30d."}
      deleted: {type: boolean, default: false, description: Erase deleted files entirely. Otherwise they can still be restored.}
    output: Erased

  destroy:
    description: Erase a room for good, with its files, history, board and doors. Folders on disk stay as they are.
    group: Erasing
    effect: destructive
    mcp: false
    uses: [room, "yes", dry_run, as_of]
    output: Erased

  grant:
    description: Give an agent a door, by the code that `terebyte pair` shows. It replaces that agent's older door to the room.
    group: Doors
    effect: write
    mcp: false
    input:
      code: {type: string, required: true, positional: true, maxLength: 100, description: "The agent's code, such as K7Q-2MX-9RD."}
      room: {type: string, required: true, description: The room's name or id.}
      allow: {type: array, items: Allowed, required: true, minItems: 1, description: What the agent may do. Change implies read.}
      until: {type: string, required: true, description: "`today`, a duration such as 2h or 7d, a date such as 2030-01-31, a date and time, or `never`."}
      review: {type: boolean, default: false, description: Hold the agent's saves until you approve them.}
    output: DoorChange
    examples:
      - {code: K7Q-2MX-9RD, room: Claude, allow: [read, add, change], until: today}

  doors:
    description: List a room's doors.
    group: Doors
    effect: read
    mcp: false
    uses: [room]
    input:
      all: {type: boolean, default: false, description: List closed doors too.}
    output:
      fields:
        offline: {type: string, description: "Given if the relay is out of reach, so that this is the room as last seen. It says why."}
        doors: {type: array, items: Door, required: true, description: Oldest first.}

  extend:
    description: Change when an agent's door expires. An expired door opens again.
    group: Doors
    effect: write
    mcp: false
    input:
      name: {type: string, required: true, positional: true, description: "The agent's name, fingerprint or door number."}
      room: {type: string, required: true, description: The room's name or id.}
      until: {type: string, required: true, description: "`today`, a duration from now, a date, a date and time, or `never`."}
    output: DoorChange

  revoke:
    description: Close an agent's door and change the room's key. What the agent has read stays with it.
    group: Doors
    effect: destructive
    mcp: false
    input:
      name: {type: string, required: true, positional: true, description: "The agent's name, fingerprint or door number."}
      room: {type: string, required: true, description: The room's name or id.}
    output: DoorChange

  board:
    description: Show a room's pinned rules, claims, reservations, open requests and notes.
    group: The board
    effect: read
    mcp: false
    uses: [room, offset, limit]
    output:
      fields:
        offline: {type: string, description: "Given if the relay is out of reach, so that this is the room as last seen. It says why."}
        next: {type: integer, minimum: 0, description: The `offset` that gives older notes.}
        rules: {type: array, items: Post, required: true, description: What the member has pinned.}
        claims: {type: array, items: Post, required: true, description: Files that agents hold.}
        reservations: {type: array, items: Post, required: true, description: Lines that agents have marked.}
        requests: {type: array, items: Post, required: true, description: Requests for held files that await an answer.}
        notes: {type: array, items: Post, required: true, description: Newest first.}

  note:
    description: Post a note. Each agent sees it with its next result.
    group: The board
    effect: write
    mcp: false
    uses: [room]
    input:
      text: {type: string, required: true, positional: true, minLength: 1, description: The note.}
      path: {type: string, description: The file that it is about.}
    output: Done

  pin:
    description: Pin a rule to the top of the board.
    group: The board
    effect: write
    mcp: false
    uses: [room]
    input:
      text: {type: string, required: true, positional: true, minLength: 1, description: The rule.}
    output: Done

  unpin:
    description: Take a rule off the board.
    group: The board
    effect: write
    mcp: false
    uses: [room]
    input:
      id: {type: integer, minimum: 0, required: true, positional: true, description: "The rule's id, from `board`."}
    output: Done

  release:
    description: End the claim and the reservations on a file, whoever holds them.
    group: The board
    effect: write
    mcp: false
    uses: [room]
    input:
      path: {type: string, required: true, positional: true, description: The file.}
    output: Done

  activity:
    description: List what happened in a room, newest first.
    group: Activity and undo
    effect: read
    mcp: false
    uses: [room, offset, limit]
    input:
      by: {type: string, description: "Only what this agent did: its name or fingerprint, or the number of just one of its doors."}
    output:
      fields:
        offline: {type: string, description: "Given if the relay is out of reach, so that this is the room as last seen. It says why."}
        next: {type: integer, minimum: 0, description: The `offset` of the next page.}
        changes:
          type: array
          required: true
          description: Newest first.
          items:
            fields:
              change: {type: integer, minimum: 0, required: true, description: "Its number, for `undo`."}
              time: {type: string, required: true, description: When.}
              by: {type: string, required: true, description: Who did it.}
              door: {type: integer, minimum: 0, required: true, description: Their door. The member's is 0.}
              what: {type: string, required: true, description: What they did.}
              path: {type: string, description: "The file, if it concerns just one."}
              folder: {type: string, description: "The folder that holds the files, if it concerns several."}
              until: {type: string, description: The time that it gave a door as its end.}
              version: {type: integer, minimum: 0, description: "The version of that file that it saved."}
              review: {type: integer, minimum: 0, description: The review that it opened or decided.}
              undone_by: {type: integer, minimum: 0, description: The change that undid it.}
              can_undo: {type: boolean, required: true, description: Whether it can be reversed and has not been.}

  undo:
    description: Reverse one change and keep the later ones. Where they overlap, it changes nothing and shows what restoring would lose.
    group: Activity and undo
    effect: write
    mcp: false
    uses: [room]
    input:
      change: {type: integer, minimum: 0, required: true, positional: true, description: "Its number, from `activity`."}
      force: {type: boolean, default: false, description: "Where later changes overlap, restore the file, path or name as it was before this one."}
    output: Done

  overlaps:
    description: Show what `undo --force` would lose, in each file where later changes overlap this one.
    group: Activity and undo
    effect: read
    mcp: false
    uses: [room, offset, limit]
    input:
      change: {type: integer, minimum: 0, required: true, positional: true, description: "Its number, from `activity`."}
    output:
      fields:
        next: {type: integer, minimum: 0, description: The `offset` of the next page.}
        changes: {type: integer, minimum: 0, required: true, description: "How many files the undo changes, whether or not they overlap."}
        deletes: {type: integer, minimum: 0, required: true, description: How many of those it deletes.}
        files:
          type: array
          required: true
          description: None if the change can be undone without loss.
          items:
            fields:
              path: {type: string, required: true, description: The file.}
              lost: {type: Diff, required: true, description: "The first lines of the diff from the file as it is to the file as it would be."}

  reviews:
    description: List the saves that wait for you.
    group: Reviews
    effect: read
    mcp: false
    uses: [room, offset, limit]
    output:
      fields:
        offline: {type: string, description: "Given if the relay is out of reach, so that this is the room as last seen. It says why."}
        next: {type: integer, minimum: 0, description: The `offset` of the next page.}
        reviews: {type: array, items: Review, required: true, description: Oldest first.}

  review:
    description: Show what a waiting save would change.
    group: Reviews
    effect: read
    mcp: false
    uses: [room, offset, lines, encoding]
    input:
      id: {type: integer, minimum: 0, required: true, positional: true, description: "The review's id, from `reviews`."}
    output: Diff

  approve:
    description: Accept a waiting save, merged with any changes since. A conflict goes back to its author.
    group: Reviews
    effect: write
    mcp: false
    uses: [room]
    input:
      id: {type: integer, minimum: 0, required: true, positional: true, description: "The review's id, from `reviews`."}
      revision: {type: integer, minimum: 0, description: "The `revision` that you read. If its author has saved again since, nothing is approved."}
    output:
      fields:
        message: {type: string, required: true, description: What happened.}
        change: {type: integer, minimum: 0, required: true, description: Its number in the room's activity.}
        outcome: {enum: [approved, merged, conflict], required: true, description: Whether the file changed.}

  reject:
    description: Turn down a waiting save.
    group: Reviews
    effect: write
    mcp: false
    uses: [room]
    input:
      id: {type: integer, minimum: 0, required: true, positional: true, description: "The review's id, from `reviews`."}
      why: {type: string, positional: true, description: What to tell its author.}
      revision: {type: integer, minimum: 0, description: "The `revision` that you read. If its author has saved again since, nothing is sent back."}
    output: Done
