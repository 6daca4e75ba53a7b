//! State files that were overwritten, cut short or emptied.

use std::fs;
use std::path::Path;

const CAUSES: &[&str] = &["damaged", "is not a terebyte"];
const NEXT_STEPS: &[&str] = &["restore", "delete", "move it away"];

/// Damages `file` in each way, and then mends it. `refusal` must fail over it and leave nothing
/// running. It must name the file, the cause and a next step, and the file must be as it was.
#[track_caller]
pub fn each_damage(file: &Path, refusal: impl Fn() -> String) {
    let (sound, name) = (fs::read(file).unwrap(), file.file_name().unwrap().to_str().unwrap());
    let log = file.with_file_name(format!("{name}-wal"));
    assert!(!log.exists(), "{name} is still open");
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<_> = sound.iter().map(|_| random.u8(..)).collect();
    let mut damages =
        vec![("noise", noise), ("zeros", vec![0; sound.len()]), ("empty", Vec::new())];
    // A token that was cut short is one that its owner could have chosen.
    if name != "token" {
        damages.extend([("half", sound[..sound.len() / 2].into()), ("a byte", sound[..1].into())]);
    }
    for (how, bytes) in damages {
        fs::write(file, &bytes).unwrap();
        let said = refusal().to_lowercase();
        let says = |any: &[&str]| any.iter().any(|words| said.contains(words));
        assert!(says(&[name]) && says(CAUSES) && says(NEXT_STEPS), "{name}, {how}: {said}");
        assert!(fs::read(file).unwrap() == bytes, "{name}, {how}: it was changed");
    }
    fs::write(file, sound).unwrap();
}
