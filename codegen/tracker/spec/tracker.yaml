# yaml-language-server: $schema=../../../spec/specsmith.schema.json
format: 1
name: tracker
version: 0.1.0
description: Keep a project's issues in one SQLite file.
instructions: Look with find_issues before you open an issue, since it may be known.

settings:
  database: {type: string, default: issues.db, description: The SQLite file.}
  read_only: {type: boolean, default: false, description: Refuse every change.}
  hook: {type: string, description: "A program to run for each new issue, with its number and title."}
  hook_key: {type: string, secret: true, description: "A key for that program, which gets it as $HOOK_KEY."}

permissions:
  browse: See issues, comments and attachments.
  edit: Open, change and delete them.

error_codes:
  not_found: No issue, comment or attachment has that number or key.

parameters:
  id: {type: integer, minimum: 1, maximum: 1000000000, required: true, positional: true, description: The issue's number.}

types:
  Priority:
    description: How soon it needs work.
    enum: {1: Drop other work., 2: This week., 3: Some day.}
  Outcome:
    description: Why it was closed.
    enum: {fixed: The work is done., duplicate: Another issue covers it., dropped: It will not be done.}
  Issue:
    description: One issue, without its discussion.
    fields:
      id: {type: integer, minimum: 1, required: true, description: Its number.}
      title: {type: string, required: true, description: What is wrong or wanted.}
      priority: {type: Priority, required: true}
      opened: {type: datetime, required: true, description: When it was opened.}
      assignee: {type: string, format: email, nullable: true, description: Who works on it.}
      due: {type: date, description: The day by which it must be done.}
      link: {type: string, format: uri, description: A page that says more.}
      outcome: {type: Outcome, description: An open issue has none.}
  Comment:
    description: A comment, with the answers to it.
    fields:
      id: {type: integer, minimum: 1, required: true, description: Its number.}
      text: {type: string, required: true, description: Its words.}
      replies: {type: array, items: Comment, required: true, description: "The answers, oldest first."}
  Condition:
    description: What an issue must meet.
    tag: is
    variants:
      open: {description: It is not closed.}
      about:
        description: Its title has this text, in any case.
        fields:
          text: {type: string, required: true, description: The text.}
      due_by:
        description: It is due on this day or before.
        fields:
          day: {type: date, required: true, description: The day.}
      all_of:
        description: It meets each of these.
        fields:
          conditions: {type: array, items: Condition, maxItems: 16, required: true, description: The conditions.}
      not:
        description: It does not meet this.
        fields:
          condition: {type: Condition, required: true, description: The condition.}
  Closing:
    description: The person's reason for closing an issue.
    fields:
      outcome: {type: Outcome, required: true}
      remark: {type: string, maxLength: 2000, description: A last comment.}

tools:
  open_issue:
    description: Open an issue.
    effect: write
    permission: edit
    cli: open
    input:
      title: {type: string, minLength: 1, maxLength: 200, required: true, positional: true, description: What is wrong or wanted.}
      priority: {type: Priority, default: 3, short: p}
      due: {type: date, description: The day by which it must be done.}
      link: {type: string, format: uri, description: A page that says more.}
    output: Issue
    examples:
      - {title: The export drops the last row, priority: 1}
  find_issues:
    description: List the issues that meet a condition.
    effect: read
    permission: browse
    cli: find
    input:
      where: {type: Condition, default: {is: open}}
      order: {enum: [id, -id, priority], default: -id, description: What to sort by. A minus sign reverses it.}
      page.size: {type: integer, minimum: 1, maximum: 100, default: 20, short: n, description: The most to list.}
      about: {type: string, deprecated: Use where., description: Text that the title must have.}
    output: {type: array, items: Issue}
    examples:
      - {where: {is: due_by, day: 2030-06-30}, order: priority}
  edit_issue:
    description: Change an issue. What you leave out stays as it is.
    effect: write
    idempotent: true
    permission: edit
    errors: [not_found]
    cli: edit
    uses: [id]
    input:
      priority: {type: Priority, short: p}
      assignee: {type: string, format: email, clearable: true, description: Who works on it.}
      due: {type: date, clearable: true, description: The day by which it must be done.}
    output: Issue
    examples:
      - {id: 1, due: null}
  comment:
    description: Comment on an issue, or answer a comment.
    effect: write
    permission: edit
    errors: [not_found]
    uses: [id]
    input:
      text: {type: string, minLength: 1, maxLength: 2000, required: true, positional: true, description: What to say.}
      reply_to: {type: integer, minimum: 1, maximum: 1000000000, description: The number of the comment that it answers.}
    output: Comment
  attach:
    description: Attach a file to an issue, and give the URI by which to read it.
    effect: write
    permission: edit
    errors: [not_found]
    uses: [id]
    input:
      content: {type: bytes, required: true, positional: true, description: The file.}
    output: {type: string, format: uri}
  close_issue:
    description: Close an issue. The person is asked why.
    effect: write
    permission: edit
    errors: [not_found]
    cli: close
    uses: [id]
    asks: [Closing]
    output: Issue
  delete_issue:
    description: Delete an issue, with its comments and attachments.
    permission: edit
    errors: [not_found]
    cli: delete
    uses: [id]
    confirm: Delete issue {id} and all that belongs to it?

resources:
  conventions:
    description: How this project writes its issues.
    uri: tracker://conventions
    mime_type: text/markdown
    permission: none
  issue:
    description: An issue with its discussion.
    uri: tracker://issues/{id}
    permission: browse
    errors: [not_found]
    uses: [id]
    list: true
    complete: [id]
    output:
      fields:
        issue: {type: Issue, required: true}
        comments: {type: array, items: Comment, required: true, description: "The discussion, oldest first."}
        attachments: {type: array, items: {type: string, format: uri}, required: true, description: The URI of each file.}
  attachment:
    description: A file that is attached to an issue.
    uri: tracker://attachments/{key}
    permission: browse
    errors: [not_found]
    input:
      key: {type: string, format: uuid, positional: true, description: The key in its URI.}
    output: bytes

prompts:
  plan:
    description: Work out the next steps for an issue.
    permission: browse
    errors: [not_found]
    uses: [id]
    complete: [id]
    input:
      depth: {enum: [outline, thorough], default: outline, description: How much detail to go into.}
    output: messages
