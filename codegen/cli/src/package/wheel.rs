//! The wheel, which installs the program as a command and a module that starts it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::archive::{self, File};
use super::release::{Release, shortened};
use crate::failure::Result;

/// PyPI refuses a longer summary.
const MAX_SUMMARY_CHARS: usize = 512;

pub fn wheel(release: &Release) -> Result<File<'static>> {
    let (name, program) = (release.plain_name(), release.file_name());
    let module = name.replace('-', "_");
    let stem = format!("{module}-{}", release.version.python);
    let platforms = release.platform.wheel_tags();
    let tags: String = platforms.iter().map(|tag| format!("Tag: py3-none-{tag}\n")).collect();
    let about = format!("Wheel-Version: 1.0\nGenerator: specsmith\nRoot-Is-Purelib: false\n{tags}");
    let launcher = include_str!("launcher.py").replace("{program}", &program);
    let summary = format!("\"\"\"`python -m {module}` starts the program {program}.\"\"\"\n");

    let mut files = vec![
        File::new(format!("{module}/__init__.py"), summary),
        File::new(format!("{module}/__main__.py"), launcher),
        File::program(format!("{stem}.data/scripts/{program}"), &release.binary),
        File::new(format!("{stem}.dist-info/METADATA"), metadata(release)),
        File::new(format!("{stem}.dist-info/WHEEL"), about),
    ];
    // `uvx NAME` runs the command that has the package's name.
    if !name.eq_ignore_ascii_case(release.command()) {
        let script = format!("[console_scripts]\n{name} = {module}.__main__:main\n");
        files.push(File::new(format!("{stem}.dist-info/entry_points.txt"), script));
    }
    let record = format!("{stem}.dist-info/RECORD");
    let rows: String = files.iter().map(record_row).collect();
    files.push(File::new(&record, format!("{rows}{record},,\n")));
    archive::zip(format!("{stem}-py3-none-{}.whl", platforms.join(".")), &files)
}

fn metadata(release: &Release) -> String {
    let options = release.options;
    let fields = [
        ("Metadata-Version", Some("2.4".to_owned())),
        ("Name", Some(release.plain_name())),
        ("Version", Some(release.version.python.clone())),
        ("Summary", Some(shortened(&release.summary(), MAX_SUMMARY_CHARS))),
        ("Author", options.author.clone()),
        ("License-Expression", options.license.clone()),
        ("Classifier", options.private.then(|| "Private :: Do Not Upload".to_owned())),
        ("Requires-Python", Some(">=3.9".to_owned())),
        ("Description-Content-Type", Some("text/markdown".to_owned())),
    ];
    let lines =
        fields.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?)));
    format!("{}\n{}", lines.collect::<String>(), release.readme())
}

fn record_row(file: &File) -> String {
    let hash = URL_SAFE_NO_PAD.encode(file.sha256());
    format!("{},sha256={hash},{}\n", file.path, file.bytes.len())
}
