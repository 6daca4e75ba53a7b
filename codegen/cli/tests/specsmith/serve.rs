use specsmith_testing::{HttpReply, Process, http_request, wait_until};

use crate::project::{NOTES, Project, assert_contains};

/// The running command, and its address.
fn serve(project: &Project) -> (Process, String) {
    let mut command = project.0.command(env!("CARGO_BIN_EXE_specsmith"));
    let server = Process::spawn(command.args(["docs", "--serve", "--port", "0"]));
    let url = server.read_line().trim().to_owned();
    (server, url)
}

fn get(url: &str, path: &str) -> HttpReply {
    http_request("GET", &format!("{url}{path}"), &[], "")
}

#[test]
fn it_rebuilds_and_recovers_from_a_bad_spec() {
    let project = Project::new();
    project.write("spec/notes.yaml", &NOTES.replace("errors: json", "errors: <b>"));
    let (_server, url) = serve(&project);
    let (broken, edition) = (get(&url, ""), get(&url, ".edition").body);
    assert_eq!(broken.status, 500);
    assert_contains(&broken.body, &["notes.yaml:6:", "errors: &lt;b&gt;", "fix:", &edition]);

    project.write("spec/notes.yaml", &NOTES.replace("short", "tiny"));
    wait_until("the mended spec", || get(&url, "").body.contains("Keep tiny notes."));
    assert_ne!(get(&url, ".edition").body, edition);
    project.succeeds("docs --check");
    assert!(!project.read("target/site/index.html").contains("edition"));

    project.write("spec/docs/a b.md", "# New");
    wait_until("the new page", || get(&url, "a%20b.html").status == 200);
    std::fs::remove_file(project.0.path().join("spec/docs/a b.md")).unwrap();
    wait_until("the page to go", || get(&url, "a%20b.html").status == 404);
    assert!(!project.has("target/site/a b.md"));
}

#[test]
fn it_serves_only_the_site_and_only_under_a_local_name() {
    let project = Project::new();
    let (_server, url) = serve(&project);
    let port = url.strip_prefix("http://127.0.0.1:").unwrap().trim_end_matches('/');
    assert_eq!(get(&url, "reference/notes/").status, 200);
    assert_eq!(get(&url, "reference/notes").header("location"), Some("/reference/notes/"));
    assert_eq!(get(&url, "..%2F..%2Fspec/notes.yaml").status, 404);
    assert_eq!(http_request("GET", &url, &[("Host", "docs.example")], "").status, 403);
    project.fails(&format!("docs --serve --port {port}"), &[port, "--port"]);
}
