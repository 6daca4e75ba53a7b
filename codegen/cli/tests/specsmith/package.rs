//! `specsmith package`, on programs that are only headers. `tests/kits` installs real ones.

use std::fs;
use std::io::Read;

use specsmith_testing::{Value, json};

use crate::project::{Project, assert_contains};

const SPEC: &str = "\
format: 1
name: Notes
version: 1.2-rc.1
description: Keep notes. They are short, and this sentence goes on and on, for far longer than the MCP registry allows.
settings:
  key: {type: string, secret: true, required: true}
  limit: {type: integer}
  loud: {type: boolean, default: true}
  tags: {type: array, items: string, default: [a, b]}
tools:
  status: {description: Show., cli: mcp status}
";
const PACKAGE: &str = "package notes.yaml --binary program --out out";

/// Zeros, with these bytes at these offsets.
fn header(fields: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; 512];
    for (offset, field) in fields {
        bytes[*offset..][..field.len()].copy_from_slice(field);
    }
    bytes
}

fn static_elf(machine: u8) -> Vec<u8> {
    header(&[(0, b"\x7fELF\x02\x01\x01"), (16, &[2, 0, machine, 0, 1]), (52, &[64])])
}

fn arm_mach_o(major: u8, minor: u8) -> Vec<u8> {
    let head = [0xcf, 0xfa, 0xed, 0xfe, 12, 0, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 24];
    header(&[(0, &head), (32, &[0x32, 0, 0, 0, 24, 0, 0, 0, 1, 0, 0, 0, 0, minor, major])])
}

fn x64_pe() -> Vec<u8> {
    header(&[(0, b"MZ"), (60, &[64]), (64, b"PE\0\0\x64\x86"), (84, &[112]), (88, &[0x0b, 2])])
}

fn project(header: Vec<u8>) -> Project {
    let project = Project::new();
    project.write("notes.yaml", SPEC);
    project.0.write("program", [&header, SPEC.as_bytes()].concat());
    project
}

fn unzipped(project: &Project, archive: &str, path: &str) -> String {
    let mut archive = zip::ZipArchive::new(fs::File::open(project.0.path().join(archive)).unwrap());
    let mut text = String::new();
    archive.as_mut().unwrap().by_name(path).unwrap().read_to_string(&mut text).unwrap();
    text
}

#[test]
fn the_platform_comes_from_the_program() {
    for (header, bundle, wheel, has_image) in [
        (static_elf(62), "linux-x64", "manylinux_2_17_x86_64.musllinux_1_2_x86_64", true),
        (static_elf(183), "linux-arm64", "manylinux_2_17_aarch64.musllinux_1_2_aarch64", true),
        (arm_mach_o(11, 0), "darwin-arm64", "macosx_11_0_arm64", false),
        (arm_mach_o(13, 3), "darwin-arm64", "macosx_14_0_arm64", false),
        (x64_pe(), "win32-x64", "win_amd64", false),
    ] {
        let project = project(header);
        let finished = project.succeeds(PACKAGE);
        assert!(project.has(&format!("out/notes-1.2.0-rc.1-{bundle}.mcpb")), "{finished:?}");
        assert!(project.has(&format!("out/notes-1.2.0rc1-py3-none-{wheel}.whl")), "{finished:?}");
        assert_eq!(project.has("out/docker/Dockerfile"), has_image);
        assert_eq!(finished.stderr.contains("no Dockerfile"), !has_image);
    }
}

#[test]
fn each_format_starts_the_server_with_its_settings() {
    let project = project(static_elf(62));
    let naming = "--name @acme/notes --namespace com.example --release-url https://example.com/v1/";
    project.succeeds(&format!("{PACKAGE} {naming}"));
    let bundle = "acme-notes-1.2.0-rc.1-linux-x64.mcpb";
    let manifest: Value =
        unzipped(&project, &format!("out/{bundle}"), "manifest.json").parse().unwrap();
    assert_eq!(manifest["server"]["mcp_config"]["args"], json!(["mcp-server"]));
    let form = manifest["user_config"].as_object().unwrap().values();
    let form: Value =
        form.map(|one| json!([one["type"], one["default"], one["sensitive"]])).collect();
    let expected = json!([
        ["string", null, true],
        ["string", "", false],
        ["boolean", true, false],
        ["string", r#"["a","b"]"#, false],
    ]);
    assert_eq!(form, expected);

    let listing: Value = project.read("out/server.json").parse().unwrap();
    assert_eq!([&listing["name"], &listing["description"]], ["com.example/Notes", "Keep notes."]);
    let names: Value =
        (0..3).map(|index| listing["packages"][index]["identifier"].clone()).collect();
    assert_eq!(
        names,
        json!(["@acme/notes", "acme-notes", format!("https://example.com/v1/{bundle}")])
    );
    assert_contains(
        &project.read("out/docker/Dockerfile"),
        &["--env NOTES_KEY ", r#"CMD ["mcp-server"]"#],
    );
}

#[test]
fn a_mistake_is_named_and_nothing_is_written() {
    let project = project(arm_mach_o(11, 0));
    project.write("secrets/deep/.env", "KEY=1");
    project.write("clash/package.json", "{}");
    for (flags, message) in [
        ("--name Notes", "small letters"),
        ("--name ../notes", "small letters"),
        ("--namespace acme/notes", "io.github.acme"),
        ("--author a\nLicense:b", "one line"),
        ("--only npm,docker", "needs a Linux program"),
        ("--private", "would list no package"),
        ("--npm-files secrets", "may hold secrets"),
        ("--npm-files clash", "would replace"),
        ("--npm-files missing", "cannot read the folder"),
    ] {
        project.fails(&format!("{PACKAGE} {flags}"), &[message]);
    }
    project.fails(&PACKAGE.replace("program", "notes.yaml"), &["is not a program"]);
    for (old, new, message) in [
        ("1.2-rc.1", "1.3.0", "build it again"),
        ("  status:", "  renamed:", "lacks \"renamed\""),
        ("1.2-rc.1", "2026-01-05", "as 1.2.3"),
    ] {
        project.write("notes.yaml", &SPEC.replace(old, new));
        project.fails(PACKAGE, &[message]);
    }
    assert!(!project.has("out"));
}
