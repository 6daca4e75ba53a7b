//! A spec's version, as npm and PyPI each need it written.

pub struct Version {
    pub semver: String,
    /// As in PEP 440.
    pub python: String,
}

impl Version {
    /// Takes only the forms that mean the same to both: `1`, `1.2`, `1.2.3` and `1.2.3-rc.1`.
    pub fn parse(text: &str) -> Option<Self> {
        let number = |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+'));
        let text = text.strip_prefix('v').unwrap_or(text);
        let (release, stage) = text.split_once('-').map_or((text, None), |(a, b)| (a, Some(b)));
        let release = match release.split('.').map(number).collect::<Option<Vec<_>>>()?[..] {
            [major] => format!("{major}.0.0"),
            [major, minor] => format!("{major}.{minor}.0"),
            [major, minor, patch] => format!("{major}.{minor}.{patch}"),
            _ => return None,
        };
        let Some(stage) = stage else {
            return Some(Self { semver: release.clone(), python: release });
        };
        let (word, count) = stage.split_once('.').unwrap_or((stage, "0"));
        let stages = [("alpha", "a"), ("beta", "b"), ("rc", "rc"), ("dev", ".dev")];
        let (_, in_python) = stages.into_iter().find(|(known, _)| *known == word)?;
        let count = number(count).filter(|number| number.to_string() == count)?;
        Some(Self {
            semver: format!("{release}-{stage}"),
            python: format!("{release}{in_python}{count}"),
        })
    }
}
