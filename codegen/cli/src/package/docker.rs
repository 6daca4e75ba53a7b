//! A folder for `docker build`, with the program and a Dockerfile.

use serde_json::json;

use super::archive::File;
use super::platform::{Libc, System};
use super::release::Release;

/// It has glibc, libgcc and the root certificates, and no shell.
const BASE_IMAGE: &str = "gcr.io/distroless/cc-debian13:nonroot";
/// The `x` of that image's glibc 2.x.
const BASE_GLIBC: u32 = 41;

/// The files, or why the program cannot run in the image.
pub fn context<'a>(release: &'a Release) -> Result<[File<'a>; 2], String> {
    let Release { platform, spec, .. } = release;
    match platform.system {
        _ if !platform.unusual_libraries.is_empty() => {
            return Err(format!("the base image lacks {}", platform.unusual_libraries.join(", ")));
        }
        System::Linux(Libc::Static | Libc::Glibc(..=BASE_GLIBC)) => {}
        _ => {
            return Err(format!(
                "the image needs a Linux program that is static or runs on glibc 2.{BASE_GLIBC}; \
                 build one for a target such as x86_64-unknown-linux-musl"
            ));
        }
    }
    let (name, command) = (release.plain_name(), release.command());
    let cpu = if platform.is_arm { "arm64" } else { "amd64" };
    let required = spec.settings.iter().filter(|setting| setting.required);
    let variables: String =
        required.filter_map(|setting| Some(format!(" --env {}", setting.env.as_ref()?))).collect();
    // Only a program that was built with the HTTP transport has this header's name in it.
    let (run_flags, port, arguments) = match release.binary_contains("mcp-session-id") {
        true => {
            let listen = ["--listen", "0.0.0.0:8000"].map(str::to_owned);
            let arguments = [release.arguments("serve"), listen.into()].concat();
            ("--publish 127.0.0.1:8000:8000", "EXPOSE 8000\n", arguments)
        }
        false => ("--interactive", "", release.arguments("mcp")),
    };
    let label = release.registry_name().map_or(String::new(), |name| {
        format!("LABEL io.modelcontextprotocol.server.name=\"{name}\"\n")
    });
    let arguments = json!(arguments);
    let dockerfile = format!(
        "# docker build --platform linux/{cpu} --tag {name} .\n\
         # docker run --rm {run_flags}{variables} {name}\n\
         FROM {BASE_IMAGE}\n\
         {label}\
         COPY {command} /usr/local/bin/{command}\n\
         WORKDIR /home/nonroot\n\
         USER 65532\n\
         {port}\
         ENTRYPOINT [\"/usr/local/bin/{command}\"]\n\
         CMD {arguments}\n"
    );
    let program = File::program(format!("docker/{command}"), &release.binary);
    Ok([File::new("docker/Dockerfile", dockerfile), program])
}
