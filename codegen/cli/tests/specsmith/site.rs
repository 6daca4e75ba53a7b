use specsmith_testing::json;

use crate::project::{Project, assert_contains};

#[test]
fn a_new_page_joins_the_navigation_under_its_server() {
    let project = Project::new();
    project.write("spec/docs/README.md", "# Manual\n\nRead [zebras](zebras.md) first.");
    project.write("spec/docs/zebras.md", "# Zebras");
    project.write("spec/docs/apples.md", "\u{feff}# Apples\r\n");
    project.write("spec/docs/notes-sync.md", "# Syncing");
    project.write("spec/docs/notes.md", "# Using notes");
    project.succeeds("docs");
    let page = project.read("target/site/reference/notes/add_note.html");
    let (_, sidebar) = page.split_once("<nav class=\"pages\"").unwrap();
    let titles = ["Zebras", "Apples", "notes", "Using notes", "Syncing", "Tool reference", "tidy"];
    let places = titles.map(|title| sidebar.find(&format!(">{title}<")).expect(title));
    assert!(places.is_sorted(), "{sidebar}");
}

#[test]
fn links_lead_to_the_pages_of_the_site_by_relative_paths() {
    let project = Project::new();
    project.write("spec/docs/images/a b.svg", "<svg/>");
    project.write(
        "spec/docs/README.md",
        "# M\n## `Two` words\n## Two words\n[a](#two-words-1) [b](reference/notes/README.md#errors) \
         ![c](images/a%20b.svg) [source](../../src/main.rs) [d](https://example.com/a.md)",
    );
    project.succeeds("docs");
    project.succeeds("docs --check");
    let hrefs = [r#""reference/notes/index.html#errors""#, "https://example.com/a.md", " source "];
    assert_contains(&project.read("target/site/index.html"), &hrefs);
    assert_eq!(project.read("target/site/images/a b.svg"), "<svg/>");
    let nested = project.read("target/site/reference/notes/tidy.html").replace("&#x2f;", "/");
    assert_contains(&nested, &[r#""../../style.css""#, r#""../../index.html""#]);
}

#[test]
fn a_broken_link_is_a_warning_and_fails_the_check() {
    let project = Project::new();
    project.write("spec/docs/a.md", "# A\n[x](gone.md) [y](a.md#nowhere) ![z](images/no.png)");
    let messages = ["a.md links to gone.md", "a.md#nowhere", "images/no.png"];
    assert_contains(&project.succeeds("docs").stderr, &messages);
    project.fails("docs --check", &messages);
}

#[test]
fn the_prose_of_a_spec_stays_text() {
    let prose = "# <script>x</script> *a* _b_ `c` [d](e) ![f](g) &amp; \\| ~~h~~ | i";
    let shown = "# &lt;script&gt;x&lt;/script&gt; *a* _b_ <code>c</code> [d](e) ![f](g) &amp;amp; \\| ~~h~~ | i";
    let field = json!({"type": "string", "description": prose, "default": "`</code>|\\|"});
    let tool = json!({
        "description": format!("{prose}\n1. one\n---\n\n    - two\n\na ` b | c\n|-|-|"),
        "title": prose,
        "group": prose,
        "input": {"a": field},
    });
    let spec = json!({
        "format": 1, "name": "odd", "version": "1.0.0", "description": prose, "tools": {"t": tool},
    });
    let project = Project::new();
    project.write("odd.yaml", &spec.to_string());
    assert_eq!(project.succeeds("docs odd.yaml --out out").stderr, "");
    for page in ["index", "reference/odd/index", "reference/odd/t"] {
        let html = project.read(&format!("out/{page}.html"));
        assert!(html.contains(shown) && !html.contains("<script>"), "{html}");
    }
    let cell = format!("<td>{shown} Default: <code>`&lt;/code&gt;|\\|</code>.</td>");
    let lines = "1. one<br />\n---</p>\n<p>- two</p>\n<p>a ` b | c<br />\n|-|-|</p>";
    assert_contains(&project.read("out/reference/odd/t.html"), &[&cell, lines]);
}

#[test]
fn a_page_does_not_grow_with_the_number_of_tools() {
    let page_size = |count: usize| {
        let tools: String =
            (0..count).map(|n| format!("  t{n:03}: {{description: A.}}\n")).collect();
        let project = Project::new();
        let head = "format: 1\nname: many\nversion: 1.0.0\ndescription: Many.\ntools:\n";
        project.write("many.yaml", &format!("{head}{tools}"));
        project.succeeds("docs many.yaml --out out");
        project.read("out/reference/many/t050.html").len()
    };
    assert_eq!(page_size(100), page_size(300));
}

#[test]
fn llms_txt_leads_to_the_markdown_of_every_page() {
    let project = Project::new();
    project.write("spec/docs/first steps.md", "# First steps\n\nBegin here.");
    project.succeeds("docs");
    let list = project.read("target/site/llms.txt");
    assert!(list.starts_with("# notes\n"), "{list}");
    assert_contains(&list, &["> notes: Keep short notes.", "[First steps](first%20steps.md)"]);
    let links: Vec<_> =
        list.split("](").skip(1).filter_map(|rest| rest.split(')').next()).collect();
    assert_eq!(links.len(), 5, "{list}");
    for link in links {
        assert_contains(
            &project.read(&format!("target/site/{}", link.replace("%20", " "))),
            &["\n# "],
        );
    }
}

#[test]
fn the_site_may_share_a_folder_with_its_pages() {
    let project = Project::new();
    project.write("docs/start.md", "# Start");
    project.succeeds("docs spec/notes.yaml --out docs --pages ./docs");
    project.succeeds("docs spec/notes.yaml --out docs --pages ./docs --check");
    assert_eq!(project.read("docs/start.md"), "# Start");
}

#[test]
fn only_the_pictures_that_were_copied_are_replaced_or_deleted() {
    let project = Project::new();
    project.write("spec/docs/images/old/a.png", "a");
    project.write("spec/docs/images/b.png", "b");
    project.write("target/site/images/b.png", "mine");
    project.write("target/site/images/c.png", "mine");
    project.fails("docs", &["images/b.png is in the way"]);
    assert_eq!(project.read("target/site/images/b.png"), "mine");

    let remove = |file| std::fs::remove_file(project.0.path().join(file)).unwrap();
    remove("target/site/images/b.png");
    project.succeeds("docs");
    project.write("spec/docs/images/b.png", "newer");
    remove("spec/docs/images/old/a.png");
    project.succeeds("docs");
    assert_eq!(project.read("target/site/images/b.png"), "newer");
    assert!(!project.has("target/site/images/old"));

    project.write("target/site/images/b.png", "edited in place");
    remove("spec/docs/images/b.png");
    project.succeeds("docs");
    assert!(project.has("target/site/images/b.png") && project.has("target/site/images/c.png"));
}

#[test]
fn a_page_whose_name_has_a_hash_or_a_question_mark_is_linked() {
    let project = Project::new();
    project.write("spec/docs/C# clients.md", "# C# clients\n[Questions](faq?.md#why)");
    project.write("spec/docs/faq?.md", "# FAQ\n## Why\n[Clients](C%23%20clients.md)");
    assert_eq!(project.succeeds("docs").stderr, "");
    let links = [r#""C%23%20clients.html""#, r#""faq%3F.html""#];
    assert_contains(&project.read("target/site/index.html"), &links);
    assert_contains(&project.read("target/site/C# clients.html"), &[r#""faq%3F.html#why""#]);
    assert_contains(&project.read("target/site/search-index.js"), &links);
}

#[test]
fn front_matter_footnotes_and_alerts_render_as_on_github() {
    let project = Project::new();
    let page = "---\nlayout: wide\n---\n# Manual\n> [!NOTE]\n> Mind.[^a]\n\n[^a]: The gap.";
    project.write("spec/docs/README.md", page);
    project.succeeds("docs");
    let html = project.read("target/site/index.html");
    let reference = r#"<td><a href="reference/notes/index.html">"#;
    assert_contains(&html, &["markdown-alert-note", "footnote-definition", reference]);
    assert!(!html.contains("layout: wide") && !html.contains("[!NOTE]"), "{html}");
}
