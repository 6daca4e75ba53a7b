// A buster7 daemon in a temporary home, with an agent connected to it.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { connect } from "./mcp.js";

export async function startBuster7() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "board-")));
  const env = { PATH: `${home}/bin:${process.env.PATH}`, HOME: home, SHELL: "/bin/bash", LANG: "C.UTF-8", B7_LISTEN: "127.0.0.1:0" };
  writeFileSync(join(home, ".bashrc"), "PS1='\\[\\e[34m\\]\\W\\[\\e[0m\\] $ '\n");
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = test\nemail = test@example.com\n");
  const program = join(process.env.BIN_DIR, "b7");
  const run = (command, args, cwd = home) => execFileSync(command, args, { env, cwd, encoding: "utf8", stdio: "pipe" });
  const agent = await connect(program, ["mcp"], { env, cwd: home });
  return {
    home,
    env,
    program,
    agent,
    b7: (...args) => run(program, args),
    git: (folder, ...args) => run("git", args, folder).trim(),
    link: () => run(program, ["open", "--no-browser"]).trim(),
    /** Makes a repository with these files committed, and returns its path. */
    repository(name, files) {
      const path = join(home, name);
      mkdirSync(path);
      for (const [file, text] of Object.entries(files)) {
        mkdirSync(dirname(join(path, file)), { recursive: true });
        writeFileSync(join(path, file), text);
      }
      run("git", ["init", "-b", "main"], path);
      run("git", ["add", "."], path);
      run("git", ["commit", "-m", "Start"], path);
      return path;
    },
    stop() {
      agent.close();
      run(program, ["stop"]);
      rmSync(home, { recursive: true, force: true });
    },
  };
}
