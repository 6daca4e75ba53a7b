//! Detects a program's platform from its headers, so that a cross-compiled program is labelled
//! correctly too.

use object::read::elf::ElfFile64;
use object::{Architecture, Object};

/// The libraries that every Linux with glibc has, which a manylinux wheel is allowed to depend on.
const USUAL_LIBRARIES: [&str; 10] = [
    "ld-linux",
    "libc.",
    "libdl.",
    "libgcc_s.",
    "libm.",
    "libpthread.",
    "libresolv.",
    "librt.",
    "libstdc++.",
    "libutil.",
];
/// The oldest glibc 2.x that Rust supports.
const MIN_GLIBC: u32 = 17;

pub struct Platform {
    pub system: System,
    pub is_arm: bool,
    /// The shared libraries that it needs, and that a Linux may lack.
    pub unusual_libraries: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Linux(Libc),
    /// Holds the oldest macOS version that the program runs on.
    MacOs(u16, u8),
    Windows,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Libc {
    Static,
    Musl,
    /// Holds the minor version of the oldest glibc 2.x that the program runs on.
    Glibc(u32),
}

impl Platform {
    /// `None` unless it is a program for Linux, macOS or Windows, on x86-64 or ARM64.
    pub fn of(program: &[u8]) -> Option<Self> {
        let file = object::File::parse(program).ok()?;
        let is_arm = match file.architecture() {
            Architecture::X86_64 => false,
            Architecture::Aarch64 => true,
            _ => return None,
        };
        let mut unusual_libraries = Vec::new();
        let system = match &file {
            object::File::Elf64(elf) => {
                let libraries = file.import_libraries().ok()?.flatten();
                let mut libraries: Vec<_> =
                    libraries.map(|one| String::from_utf8_lossy(one.name()).into_owned()).collect();
                let libc = match libraries.iter().find(|name| name.starts_with("libc.")) {
                    None => Libc::Static,
                    Some(name) if name == "libc.so.6" => Libc::Glibc(needed_glibc(elf).ok()?),
                    Some(name) if name == "libc.so" || name.contains("musl") => Libc::Musl,
                    Some(_) => return None,
                };
                libraries.retain(|name| !USUAL_LIBRARIES.iter().any(|one| name.starts_with(one)));
                unusual_libraries = libraries;
                System::Linux(libc)
            }
            object::File::MachO64(macho) => match macho.build_version().ok()? {
                Some((build, _)) => {
                    let oldest = build.minos.get(macho.endian());
                    System::MacOs(oldest.major(), oldest.minor())
                }
                // Only a program for a version before 10.14 lacks that header.
                None => System::MacOs(10, 13),
            },
            object::File::Pe64(_) => System::Windows,
            _ => return None,
        };
        Some(Self { system, is_arm, unusual_libraries })
    }

    /// Node's `process.platform`, which MCPB uses too.
    pub fn node_os(&self) -> &'static str {
        match self.system {
            System::Linux(_) => "linux",
            System::MacOs(..) => "darwin",
            System::Windows => "win32",
        }
    }

    /// Node's `process.arch`.
    pub fn node_cpu(&self) -> &'static str {
        if self.is_arm { "arm64" } else { "x64" }
    }

    /// The platform tags of its wheel.
    pub fn wheel_tags(&self) -> Vec<String> {
        let [linux, mac, windows] =
            if self.is_arm { ["aarch64", "arm64", "arm64"] } else { ["x86_64", "x86_64", "amd64"] };
        let glibc = |minor| format!("manylinux_2_{minor}_{linux}");
        let musl = format!("musllinux_1_2_{linux}");
        match self.system {
            System::Linux(_) if !self.unusual_libraries.is_empty() => {
                vec![format!("linux_{linux}")]
            }
            System::Linux(Libc::Static) => vec![glibc(MIN_GLIBC), musl],
            System::Linux(Libc::Musl) => vec![musl],
            System::Linux(Libc::Glibc(minor)) => vec![glibc(minor)],
            System::MacOs(10, minor) => vec![format!("macosx_10_{minor}_{mac}")],
            // From macOS 11, pip knows only major versions.
            System::MacOs(major, minor) => {
                vec![format!("macosx_{}_0_{mac}", u32::from(major) + u32::from(minor > 0))]
            }
            System::Windows => vec![format!("win_{windows}")],
        }
    }
}

fn needed_glibc(elf: &ElfFile64) -> object::Result<u32> {
    let (sections, endian, data) = (elf.elf_section_table(), elf.endian(), elf.data());
    let Some((mut libraries, link)) = sections.gnu_verneed(endian, data)? else {
        return Ok(MIN_GLIBC);
    };
    let (names, mut needed) = (sections.strings(endian, data, link)?, MIN_GLIBC);
    while let Some((_, mut versions)) = libraries.next()? {
        while let Some(version) = versions.next()? {
            let minor = match &*String::from_utf8_lossy(version.name(endian, names)?) {
                "GLIBC_ABI_DT_RELR" => Some(36),
                name => {
                    name.strip_prefix("GLIBC_2.").and_then(|v| v.split('.').next()?.parse().ok())
                }
            };
            needed = needed.max(minor.unwrap_or_default());
        }
    }
    Ok(needed)
}
