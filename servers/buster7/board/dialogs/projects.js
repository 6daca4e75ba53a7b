// Adding, pinning, ordering and removing projects.

import { field, input } from "/shared/controls.js";
import { fill, h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { menuButton, messageOf, openDialog } from "/shared/overlays.js";
import { go, HOME, shown } from "../routes.js";
import { state } from "../state.js";
import { call } from "../tools.js";

/** @import { Project } from "../types.js" */
/** @typedef {{path: string, parent: string | null, dirs: {name: string, git: boolean}[], next_offset?: number}} Listing */

export function addProject() {
  const path = input({ required: true });
  const name = input({ placeholder: "The folder's name" });
  const folders = h("div", { class: "folders", role: "group", "aria-label": "Folders" });

  /**
   * @param {import("/shared/icons.js").IconName} mark
   * @param {string} label
   * @param {string} target
   */
  function entry(mark, label, target, git = false) {
    const attributes = { type: "button", class: "item", onclick: () => browse(target, true) };
    return h("button", attributes, icon(mark), h("span", { class: "grow clip" }, label), git && h("span", { class: "badge accent" }, "git"));
  }

  /** @param {string} [target] */
  async function browse(target, byButton = false) {
    const typed = path.value;
    try {
      /** @type {Listing} */
      const listing = await call("list_dirs", { path: target });
      if (path.value !== typed) return;
      if (target !== typed) path.value = listing.path;
      const base = listing.path.replace(/\/$/, "");
      fill(folders,
        listing.parent && entry("up", "Parent folder", listing.parent),
        ...listing.dirs.map((dir) => entry("folder", dir.name, `${base}/${dir.name}`, dir.git)),
        !!listing.next_offset && h("p", { class: "muted small hint" }, "There are more. Type the path of the one you want."));
      if (byButton) folders.querySelector("button")?.focus();
    } catch (error) {
      // A half-typed path is no mistake yet.
      if (target !== typed) folders.prepend(h("p", { class: "notice bad" }, messageOf(error)));
    }
  }

  path.addEventListener("input", () => path.value.endsWith("/") && browse(path.value));
  const submit = () => call("add_project", { path: path.value, name: name.value.trim() || undefined });
  openDialog({ title: "Add a project", action: "Add this folder", submit }, field("Folder", path), folders, field("Name", name));
  browse();
}

/** @param {Project} project */
function removeProject(project) {
  async function submit() {
    await call("remove_project", { project: project.id });
    if (shown("project") === project.id) go(HOME);
  }
  openDialog({ title: `Remove ${project.name}?`, action: "Remove", danger: true, submit },
    h("p", {}, "It leaves the board. Its files, worktrees and sessions stay as they are."));
}

/** @param {Project} project */
export function projectMenu(project) {
  return menuButton(`Actions for ${project.name}`, () => {
    const projects = state.projects ?? [];
    const at = projects.findIndex(({ id }) => id === project.id);
    /** @param {number} to Pinned projects stay ahead of the rest. */
    const canMove = (to) => projects[to]?.pinned === project.pinned;
    /** @param {number} to */
    const move = (to) => call("order_projects", { projects: projects.with(at, projects[to]).with(to, project).map(({ id }) => id) });
    const pin = () => call("pin_project", { project: project.id, pinned: !project.pinned });
    return [
      { label: project.pinned ? "Unpin" : "Pin to the top", icon: "pin", run: pin },
      canMove(at - 1) && { label: "Move up", icon: "up", run: () => move(at - 1) },
      canMove(at + 1) && { label: "Move down", icon: "down", run: () => move(at + 1) },
      { label: "Remove…", icon: "trash", run: () => removeProject(project) },
    ];
  });
}
